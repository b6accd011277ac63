/* Two bugs that a test would pass over, for `orrery explore` to find (doc/explore.md). Run as it
 * is, the program gives the right answer and reports nothing. */
#include <orrery.h>

#include <stdio.h>

static orr_status add(orr_sim *sim, orr_stream stream, orr_buffer to, orr_buffer from,
                      orr_fence *out_fence)
{
    orr_binding bindings[] = {{.buffer = to, .access = ORR_READ},
                              {.buffer = from, .access = ORR_READ},
                              {.buffer = to, .access = ORR_WRITE}};
    orr_command command = {
        .name = "add_u8", .bindings = bindings, .binding_count = 3, .duration_ns = 1000};
    return orr_dispatch(sim, stream, &command, out_fence);
}

/* Adds `input` to `sum` twice, on two streams. */
static orr_status add_twice(orr_sim *sim, orr_buffer sum, orr_buffer input)
{
    orr_stream side;
    orr_fence first;
    orr_status status = orr_stream_create(sim, 0, "side", &side);
    if (status == ORR_OK)
        status = add(sim, side, sum, input, &first);
    if (status != ORR_OK)
        return status;

    /* The race: the first addition is "surely over" by then, so `state` is ignored. */
    orr_fence_state state;
    orr_think(sim, 2000);
    orr_fence_query(sim, first, &state);
    orr_fence_release(sim, first);
    return add(sim, (orr_stream){0}, sum, input, NULL);
}

static orr_status double_it(orr_sim *sim, uint8_t *value)
{
    orr_buffer input, sum;
    orr_status status = orr_alloc(sim, &(orr_buffer_info){.name = "input", .bytes = 1}, &input);
    if (status != ORR_OK)
        return status;
    status = orr_alloc(sim, &(orr_buffer_info){.name = "sum", .bytes = 1}, &sum);
    if (status != ORR_OK)
        return status; /* The leak: `input` is still allocated. */

    status = orr_upload(sim, &(orr_transfer){.buffer = input, .from = value, .bytes = 1}, 1);
    if (status == ORR_OK)
        status = add_twice(sim, sum, input);
    if (status == ORR_OK)
        status = orr_download(sim, &(orr_transfer){.buffer = sum, .to = value, .bytes = 1}, 1);
    orr_free(sim, sum);
    orr_free(sim, input);
    return status;
}

int main(void)
{
    orr_sim *sim;
    uint8_t value = 21;
    orr_status status = orr_create(NULL, &sim);
    if (status == ORR_OK)
        status = double_it(sim, &value);
    if (status == ORR_OK)
        printf("%d\n", value);
    else
        fprintf(stderr, "%s\n", orr_last_error(sim)->message);
    orr_destroy(sim);
    return status != ORR_OK;
}
