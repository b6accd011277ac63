/* Adds two vectors on a fake H100, and asks the record how long the kernel waited and ran. */
#include <orrery.h>
#include <stdio.h>
#include <stdlib.h>

static orr_sim *sim;

static void must(orr_status status)
{
    if (status != ORR_OK) {
        fprintf(stderr, "%s\n", orr_last_error(sim)->message);
        exit(1);
    }
}

static int print_row(size_t count, const char *const *names, const char *const *values, void *data)
{
    (void)data;
    for (size_t i = 0; i < count; i++)
        printf("%s=%s%c", names[i], values[i], i + 1 < count ? ' ' : '\n');
    return 0;
}

int main(int argc, char **argv)
{
    orr_options options = {
        .device = "h100", .database = argc > 1 ? argv[1] : ":memory:", .strict = true};
    must(orr_create(&options, &sim));

    orr_buffer a;
    orr_buffer b;
    must(orr_alloc(sim, &(orr_buffer_info){.name = "a", .bytes = 3}, &a));
    must(orr_alloc(sim, &(orr_buffer_info){.name = "b", .bytes = 3}, &b));
    orr_transfer inputs[] = {{a, .from = (uint8_t[]){0, 1, 2}, .bytes = 3},
                             {b, .from = (uint8_t[]){4, 4, 4}, .bytes = 3}};
    must(orr_upload(sim, inputs, 2));

    orr_binding bindings[] = {
        {a, .access = ORR_READ}, {b, .access = ORR_READ}, {a, .access = ORR_WRITE}};
    orr_command add = {
        .name = "add_u8", .bindings = bindings, .binding_count = 3, .duration_ns = 20000};
    must(orr_dispatch(sim, (orr_stream){0}, &add, NULL));

    uint8_t sum[3];
    must(orr_download(sim, &(orr_transfer){a, .to = sum, .bytes = 3}, 1));
    printf("%d %d %d\n", sum[0], sum[1], sum[2]);
    must(orr_sql(sim, "SELECT name, start_ns, end_ns FROM dispatch", print_row, NULL));

    must(orr_free(sim, a));
    must(orr_free(sim, b));
    must(orr_shutdown(sim));
    orr_destroy(sim);
    return 0;
}
