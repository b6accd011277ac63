// Puts the page together.

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const setTheme = (dark) => (document.documentElement.dataset.theme = dark ? "dark" : "light");
setTheme(prefersDark.matches);

const [run] = loadRows("run");
showSummary({ ...run, ...JSON.parse($("about").textContent) });
const timeline = new Timeline(run);
showTables((name) => {
  timeline.highlight(name.split("*")[0]); // a grouped name has a star for each counter
  $("timeline-section").scrollIntoView({ behavior: "smooth" });
});

function changeTheme(dark) {
  setTheme(dark);
  timeline.repaint();
}
prefersDark.onchange = () => changeTheme(prefersDark.matches);
$("theme").onclick = () => changeTheme(document.documentElement.dataset.theme !== "dark");
