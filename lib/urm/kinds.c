#include "urm/kinds.h"

#include "core/text.h"

#include <math.h>

static unsigned char small_letter(char c)
{
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

static int32_t find_kind(const rs_event_kinds *kinds, rs_span kind)
{
    for (int32_t k = 0; k < kinds->count; k++) {
        const rs_span name = kinds->names[k];
        size_t n_same = 0;
        while (name.length == kind.length && n_same < name.length &&
               small_letter(name.bytes[n_same]) == small_letter(kind.bytes[n_same]))
            n_same++;
        if (n_same == name.length)
            return k;
    }
    return -1;
}

recsys_status rs_event_kinds_read(const char *text, rs_event_kinds *out)
{
    out->count = 0;
    for (const char *at = text; at && (*(at += strspn(at, " \t\n,;")) || out->count == 0);) {
        const char *sign = at + strcspn(at, "=");
        rs_span name = {at, (size_t)(sign - at)};
        while (name.length > 0 && at[name.length - 1] == ' ')
            name.length--;
        char *end = NULL;
        const float weight = *sign ? (float)rs_strtod(sign + 1, &end) : NAN;
        const bool is_number = end && end > sign + 1 && isfinite(weight) && strchr(" \t\n,;", *end);
        if (name.length == 0 || !is_number || (end[0] == ',' && end[1] >= '0' && end[1] <= '9' && end[2] != '='))
            return rs_fail(RECSYS_ERROR_OPTION,
                           "option event_weights: expected pairs such as view=0.5 purchase=5, not \"%.64s\"", at);
        if (find_kind(out, name) >= 0)
            return rs_fail(RECSYS_ERROR_OPTION, "option event_weights: " RS_SPAN " comes twice", RS_SHOW(name));
        if (out->count == RS_MAX_KINDS)
            return rs_fail(RECSYS_ERROR_LIMIT, "option event_weights: the limit is %d kinds", RS_MAX_KINDS);
        out->names[out->count] = name;
        out->weights[out->count++] = weight;
        at = end;
    }
    return RECSYS_OK;
}

static bool speaks_against(rs_span kind)
{
    static const char starts[][8] = {"refund", "return", "cancel", "remove", "dislike", "unlike"};
    for (size_t k = 0; k < sizeof starts / sizeof *starts; k++)
        if (kind.length >= 6 && small_letter(kind.bytes[0]) == small_letter(starts[k][0]) &&
            kind.length >= strlen(starts[k]) && rs_find_bytes(starts[k], kind.bytes, strlen(starts[k])) == 0)
            return true;
    return false;
}

float rs_event_value(const rs_event_kinds *kinds, rs_span kind, float quantity)
{
    quantity = quantity == 0 ? 1 : quantity;
    if (kinds->count == 0)
        return quantity > 0 && speaks_against(kind) ? NAN : quantity;
    const int32_t found = find_kind(kinds, kind);
    if (found < 0)
        return NAN;
    return kinds->weights[found] * (kinds->weights[found] < 0 ? fabsf(quantity) : quantity);
}

recsys_status rs_fail_to_weigh(const rs_event_kinds *kinds, rs_span kind)
{
    return rs_fail(RECSYS_ERROR_FORMAT,
                   "the event " RS_SPAN " %s; give each kind a weight, as in event_weights='view=1 purchase=5 "
                   "refund=-5', where 0 leaves a kind out",
                   RS_SHOW(kind), kinds->count ? "has no weight" : "would count in the item's favour");
}
