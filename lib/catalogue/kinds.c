#include "catalogue/kinds.h"

#include "catalogue/labels.h"
#include "formats/dates.h"
#include "formats/names.h"
#include "formats/numbers.h"

#include <math.h>

/* The last words of names. */
static const char text_words[] = "title|description|summary|text|overview|plot|abstract|synopsis|tagline";
static const char list_words[] =
    "tags|genres|categories|keywords|features|labels|topics|authors|artists|actors|cast|ids";
static const char label_words[] = "tag|genre|category|keyword|feature|label|topic|author|artist|actor|director|album|"
                                  "brand|publisher|seller|vendor|type|class|group|department|aisle|id|code|zip";

/* Whether the last word of a name such as main_category or artistId is one of `words`. */
static bool ends_in(const char *name, const char *words)
{
    const char *last = name;
    for (const char *at = name; at[0] && at[1]; at++)
        if (rs_is_letter(at[1]) && (!rs_is_letter(at[0]) || (at[0] >= 'a' && at[1] < 'a')))
            last = at + 1;
    return rs_says(last, words);
}

/* A list's labels, split. */
typedef struct {
    rs_ids *labels;
    rs_triplets pairs;
    rs_csr parts, members;
} split_list;

static recsys_status split_labels(const rs_catalogue_column *column, char separator, split_list *split)
{
    RS_TRY(rs_ids_new(&split->labels));
    for (int32_t label = 0; label < column->members.n_columns; label++) {
        for (rs_span list = rs_open_list(rs_label_text(column, label)); list.length > 0;) {
            const rs_span part = rs_take_part(&list, separator);
            int32_t index = 0;
            if (part.length == 0)
                continue;
            RS_TRY(rs_ids_add(split->labels, part, &index));
            RS_TRY(rs_triplets_add(&split->pairs, label, index, 1));
        }
    }
    return RECSYS_OK;
}

static recsys_status adopt_parts(rs_catalogue_column *column, split_list *split)
{
    const rs_csr whole = column->members;
    const int32_t n_parts = rs_ids_count(split->labels);
    RS_TRY(rs_pairs_to_rows(&split->pairs, whole.n_columns, n_parts, &split->parts));
    rs_triplets_free(&split->pairs);
    RS_TRY(rs_add_parts(&whole, &split->parts, whole.n_rows, NULL, &split->pairs));
    RS_TRY(rs_pairs_to_rows(&split->pairs, whole.n_rows, n_parts, &split->members));
    rs_ids *labels = column->labels;
    *column = (rs_catalogue_column){column->name, RS_LIST, split->labels, split->members};
    split->labels = labels;
    split->members = whole;
    return RECSYS_OK;
}

/* Bars in one label of twenty make a list. Commas and semicolons also stand in prose and in names, so they do only if
 * the parts are fewer than the labels that they make up. */
static recsys_status try_list(rs_catalogue_column *column)
{
    static const char separators[] = "|;,";
    const int32_t n_labels = column->members.n_columns;
    int64_t counts[3] = {0};
    int32_t n_enclosed = 0;
    for (int32_t label = 0; label < n_labels; label++) {
        const rs_span text = rs_label_text(column, label);
        n_enclosed += rs_open_list(text).length < text.length;
        for (int k = 0; k < 3; k++)
            counts[k] += strchr(text.bytes, separators[k]) != NULL;
    }
    const bool is_sure = column->kind == RS_LIST || n_enclosed == n_labels;
    const int64_t least = is_sure ? (counts[0] + counts[1] + counts[2]) / 20 : n_labels / 20;
    int best = 0;
    while (best < 2 && counts[best] <= least)
        best++;
    if (!is_sure && counts[best] <= least)
        return RECSYS_OK;
    split_list split = {0};
    recsys_status status = split_labels(column, separators[best], &split);
    if (status == RECSYS_OK && (is_sure || best == 0 || rs_ids_count(split.labels) < n_labels))
        status = adopt_parts(column, &split);
    rs_ids_release(split.labels);
    rs_triplets_free(&split.pairs);
    rs_csr_free(&split.parts);
    rs_csr_free(&split.members);
    return status;
}

/* A label less any sign of a currency or of per cent. */
static rs_span amount_of(const rs_catalogue_column *column, int32_t label)
{
    return rs_trim(rs_label_text(column, label), "$% €£¥\xC2\xA0");
}

/* What the labels show when read as numbers or dates. */
typedef struct {
    int32_t n_read;
    int32_t styles[RS_NUMBER_COMMA + 1], orders[RS_N_ORDERS];
    int32_t unread, ambiguous; /* one such label, or -1 */
} spellings;

static spellings read_numbers(rs_catalogue_column *column, rs_decimal decimal, rs_date_order order)
{
    spellings found = {.unread = -1, .ambiguous = -1};
    for (int32_t label = column->members.n_columns - 1; label >= 0; label--) {
        rs_date date = {0};
        const rs_number_style style = rs_read_number(amount_of(column, label), decimal, &date.seconds);
        const bool is_read = style ? isfinite(date.seconds) : rs_read_date(amount_of(column, label), order, &date);
        column->numbers[label] = is_read ? date.seconds : NAN;
        found.n_read += is_read;
        found.styles[style]++;
        found.orders[is_read ? date.shows : RS_ORDER_UNKNOWN]++;
        found.unread = is_read ? found.unread : label;
        if (style == RS_NUMBER_AMBIGUOUS || (is_read && date.shows == RS_EITHER_FIRST))
            found.ambiguous = label;
    }
    return found;
}

/* A first reading shows the decimal mark and the order of dates, which settle the labels that could go either way. */
static recsys_status find_numbers(rs_catalogue_column *column, const rs_catalogue_settings *settings)
{
    const int32_t n_labels = column->members.n_columns;
    rs_decimal decimal = (rs_decimal)settings->decimal;
    rs_date_order order = (rs_date_order)settings->date_order;
    RS_TRY(RS_ALLOC(column->numbers, n_labels));
    spellings found = read_numbers(column, decimal, order);
    const bool has_points = found.styles[RS_NUMBER_POINT] > 0;
    if (!decimal && has_points != (found.styles[RS_NUMBER_COMMA] > 0))
        decimal = has_points ? RS_DECIMAL_POINT : RS_DECIMAL_COMMA;
    if (!order && !found.orders[RS_DAY_FIRST] != !found.orders[RS_MONTH_FIRST])
        order = found.orders[RS_DAY_FIRST] ? RS_DAY_FIRST : RS_MONTH_FIRST;
    if (found.ambiguous >= 0)
        found = read_numbers(column, decimal ? decimal : RS_DECIMAL_LIKELY_POINT, order);

    if (column->kind == RS_NUMBERS && found.unread >= 0)
        return rs_refuse(RS_SPAN " is not a number or a date", RS_SHOW(rs_label_text(column, found.unread)));
    const bool is_numeric = found.n_read > n_labels / 2;
    if (is_numeric && found.ambiguous >= 0 && (column->kind == RS_NUMBERS || !column->kind))
        return rs_refuse(RS_SPAN " can be read in two ways; set %s", RS_SHOW(rs_label_text(column, found.ambiguous)),
                         found.styles[RS_NUMBER_AMBIGUOUS] ? "decimal=point or decimal=comma"
                                                           : "date_order=day_first or date_order=month_first");
    if (!is_numeric || found.ambiguous >= 0) {
        rs_free(column->numbers);
        column->numbers = NULL;
    }
    return RECSYS_OK;
}

/* Whole numbers are codes where they are only 0 and 1, or where many items have several. */
static bool holds_codes(const rs_catalogue_column *column)
{
    const rs_csr *members = &column->members;
    bool are_flags = true;
    for (int32_t label = 0; label < members->n_columns; label++) {
        const double number = column->numbers[label];
        if (number > floor(number) || fabs(number) > INT32_MAX / 8)
            return false;
        are_flags &= number == 0 || number == 1;
    }
    int64_t n_filled = 0;
    for (int32_t item = 0; item < members->n_rows; item++)
        n_filled += rs_csr_row_length(members, item) > 0;
    return are_flags || 4 * rs_csr_n_entries(members) > 5 * n_filled;
}

/* Most labels of a text have several words, and belong to one item. */
static bool holds_text(const rs_catalogue_column *column)
{
    int64_t n_phrases = 0;
    for (int32_t label = 0; label < column->members.n_columns; label++)
        n_phrases += strchr(rs_ids_name(column->labels, label), ' ') != NULL;
    return 2 * n_phrases > rs_csr_n_entries(&column->members);
}

recsys_status rs_column_settle(rs_catalogue_column *column, const rs_catalogue_settings *settings)
{
    if (!column->kind && ends_in(column->name, text_words))
        column->kind = RS_WORDS;
    if (!column->kind && ends_in(column->name, list_words))
        column->kind = RS_LIST;
    const bool names_labels = !column->kind && ends_in(column->name, label_words);
    if (column->kind == RS_LIST || names_labels)
        RS_TRY(try_list(column));
    if (!column->kind && names_labels)
        column->kind = RS_CATEGORY;
    RS_TRY(find_numbers(column, settings));
    if (!column->kind && column->numbers)
        column->kind = holds_codes(column) ? RS_CATEGORY : RS_NUMBERS;
    if (!column->kind)
        RS_TRY(try_list(column));
    if (!column->kind)
        column->kind = holds_text(column) ? RS_WORDS : RS_CATEGORY;
    return RECSYS_OK;
}
