#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "formats/codecs/svg/payload.h"
#include "formats/format.h"
#include "render/views/picture/packing.h"

/* Written from the manual: "a 15", "a;b 30" and "b 10". */
/* clang-format off */
static const char payload[] = {
    1, 0, 0, 5, 0, 0,        /* version, flags, decimals, step, merged stacks, no header */
    2, 1, 'a', 1, 'b',       /* frames */
    0, 3,                    /* the root's weight, nodes */
    2 << 2 | 2, 3,           /* a */
    3 << 2 | 2, 6,           /* b, called from it */
    3 << 2 | 2 | 1, 2, 2,    /* b, two levels nearer the root */
};
/* clang-format on */

static struct profile *read_payload(struct span bytes, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    CLEANUP(buffer_deinit) struct buffer svg = {0};
    packing_add_deflated(&packed, bytes, SPAN(""));
    buffer_add(&svg, SPAN("<svg><metadata id=\"" PAYLOAD_ID "\">"));
    packing_add_base64(&svg, buffer_span(&packed));
    buffer_add(&svg, SPAN("</metadata></svg>"));
    struct input *input = input_open_memory("picture", buffer_span(&svg));
    const struct format *format = NULL;
    struct profile *profile = format_read(input, &format, &(struct read_options){.threads = 1}, error);
    input_close(input);
    return profile;
}

static void reads_what_the_manual_specifies(void **state)
{
    (void)state;
    struct error error;
    struct profile *profile = read_payload((struct span){payload, sizeof payload}, &error);
    assert_non_null(profile);
    frame_id a = profile_add_named(profile, SPAN("a"), FRAME_NATIVE),
             b = profile_add_named(profile, SPAN("b"), FRAME_NATIVE);
    assert_int_equal(profile_weight(profile, profile_add_path(profile, ROOT_STACK, (frame_id[]){a, b}, 2)), 30);
    assert_int_equal(profile_weight(profile, profile_add_stack(profile, ROOT_STACK, b)), 10);
    assert_int_equal(profile_total_weight(profile), 55);
    profile_destroy(profile);
}

static void refuses_every_shorter_payload(void **state)
{
    (void)state;
    for (size_t size = 0; size < sizeof payload; size++) {
        struct error error;
        assert_null(read_payload((struct span){payload, size}, &error));
        assert_non_null(strstr(error.message, "damaged"));
    }
}

static void survives_any_changed_byte(void **state)
{
    (void)state;
    for (int flags = 0; flags < PAYLOAD_DIFF; flags++) {
        for (size_t at = 0; at < sizeof payload; at++) {
            for (int value = 0; value < 256; value += value < 16 ? 1 : 37) {
                char bytes[2 * sizeof payload] = {0};
                memcpy(bytes, payload, sizeof payload);
                bytes[1] = (char)flags;
                bytes[at] = (char)value;
                struct error error = {0};
                struct profile *profile = read_payload((struct span){bytes, sizeof bytes}, &error);
                assert_true(profile ? profile_total_weight(profile) > 0 : error.message[0] != '\0');
                profile_destroy(profile);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_the_manual_specifies),
        cmocka_unit_test(refuses_every_shorter_payload),
        cmocka_unit_test(survives_any_changed_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
