// Stylelint's recommended rules, for the report's style sheet.
module.exports = {
  extends: "stylelint-config-recommended",
  // The sheet follows the page from top to bottom, and this rule compares unrelated parts of it.
  rules: { "no-descending-specificity": null },
};
