#include "formats/names.h"

enum { MAX_ENDING = 9 };

/* Of one word's forms, item_id is surer than item, and item than item_name. */
enum { ID_FORM, BARE_FORM, NAME_FORM, N_FORMS };

/* Each role's words, surest first. */
static const struct {
    rs_role role;
    const char *words;
} vocabulary[] = {
    {RS_USER, "user|users|uid|u|usr|customer|cust|client|member|visitor|reviewer|rater|reader|listener|viewer|player|"
              "buyer|shopper|subscriber|person|kunde|kunden|nutzer|benutzer|utilisateur|usuario|cliente"},
    {RS_USER, "account|profile|household|email"},
    {RS_USER, "session|playlist|basket|cart|order|invoice|transaction"},
    {RS_USER, "row"},
    {RS_ITEM, "item|items|iid|i|product|sku|stock|article|asin|isbn|movie|film|book|track|song|game|video|anime|"
              "business|venue|restaurant|hotel|recipe|course|joke|artikel|produkt|produit|producto"},
    {RS_ITEM, "artist|album|app|show|content|post|news|page|place|location|poi|ean|upc|gtin"},
    {RS_ITEM, "title|col|column"},
    {RS_VALUE, "rating|ratings|r|stars|star|overall|bewertung"},
    {RS_VALUE, "value|score|weight|preference|confidence|strength|rate|maxvalue"},
    {RS_VALUE,
     "count|counts|cnt|plays|playcount|listens|clicks|views|purchases|quantity|qty|frequency|menge|anzahl|"
     "quantityordered|qtyordered|quantitysold|orderquantity|orderqty|units|unitssold|listencount|viewcount|clickcount"},
    {RS_VALUE, "data|label|liked|interaction|playtime|watchtime|dwelltime"},
    {RS_TIME, "timestamp|ts|t|time|datetime|date|epoch|epochseconds|unixtime|zeit|datum|fecha"},
    {RS_TIME, "created|createdat|ratedat|orderdate|eventtime"},
};

static const char other_words[] =
    "index|unnamed|price|unitprice|age|year|zip|postcode|phone|gender|genre|category|"
    "latitude|longitude|lat|lon|avgrating|averagerating|meanrating|numratings|totalratings|birthdate|releasedate";

/* Small letters and digits alone, up to a type or unit: "User_ID:token" and "User ID (hashed)" give "userid". */
static void simplify(rs_span name, char simple[RS_NAME_SIZE])
{
    size_t length = 0;
    for (size_t at = 0; at < name.length && length + 1 < RS_NAME_SIZE; at++) {
        const char c = name.bytes[at];
        if (length > 0 && (c == ':' || c == '(' || c == '['))
            break;
        if (rs_is_letter(c))
            simple[length++] = (char)(c | 0x20);
        else if (rs_is_digit(c) || (unsigned char)c >= 0x80)
            simple[length++] = c;
    }
    simple[length] = '\0';
}

/* Where the longest ending of `name` that is in `words` starts, or NULL. */
static char *find_ending(char *name, const char *words)
{
    const size_t length = strlen(name);
    for (name += length > MAX_ENDING ? length - MAX_ENDING : 0; *name; name++)
        if (rs_says(name, words))
            return name;
    return NULL;
}

static rs_meaning look_up(const char *word, int form)
{
    for (int32_t k = 0; k < RS_COUNT(vocabulary); k++)
        if (rs_says(word, vocabulary[k].words))
            return (rs_meaning){vocabulary[k].role, N_FORMS * k + form};
    return (rs_meaning){RS_N_ROLES};
}

/* A name such as item_id or item_name, which can only be a user's, an item's or something else's label. */
static rs_meaning look_up_label(const char *stem, int form)
{
    const rs_meaning meaning = look_up(stem, form);
    if (meaning.role <= RS_ITEM)
        return meaning;
    const bool is_id = form == ID_FORM && stem[0] && !rs_says(stem, other_words);
    return (rs_meaning){RS_N_ROLES, .is_other = !is_id, .is_id = is_id};
}

rs_meaning rs_name_meaning(rs_span name)
{
    char word[RS_NAME_SIZE];
    simplify(name, word);
    const rs_meaning whole = look_up(word, BARE_FORM);
    if (whole.role != RS_N_ROLES)
        return whole;
    if (rs_says(word, "event|eventtype|eventname|action|actiontype|behavior|behaviortype|behaviour|interactiontype"))
        return (rs_meaning){RS_N_ROLES, .is_event = true};
    if (!word[0] || rs_says(word, other_words))
        return (rs_meaning){RS_N_ROLES, .is_other = true};

    char *id = find_ending(word, "id|ids|idx|index|no|nr|num|number|nummer|code|key|uuid|guid");
    char *label = id ? id : find_ending(word, "name|title");
    if (label) {
        *label = '\0';
        return look_up_label(word, id ? ID_FORM : NAME_FORM);
    }
    if (strncmp(word, "id", 2) == 0)
        return look_up_label(word + 2, ID_FORM);
    /* A name that only ends so is less sure than any in the vocabulary. */
    const rs_role role = find_ending(word, "timestamp|time|date|edat") ? RS_TIME : RS_N_ROLES;
    return (rs_meaning){find_ending(word, "rating|ratings|stars") ? RS_VALUE : role, N_FORMS * RS_COUNT(vocabulary),
                        true};
}

rs_duplicates rs_name_duplicates(rs_span name)
{
    char word[RS_NAME_SIZE];
    simplify(name, word);
    if (strstr(word, "quantit") || strstr(word, "qty") ||
        find_ending(word, "count|counts|cnt|plays|listens|clicks|views|visits|purchases|orders|units|sold|frequency|"
                          "menge|anzahl|cantidad|amount|playtime|watchtime|dwelltime|duration|hours|minutes|seconds"))
        return RS_DUPLICATES_SUM;
    if (!word[0] || strcmp(word, "value") == 0)
        return RS_DUPLICATES_AUTO;
    return strcmp(word, "maxvalue") == 0 ? RS_DUPLICATES_MAX : RS_DUPLICATES_LAST;
}

bool rs_names_date(rs_span name)
{
    char word[RS_NAME_SIZE];
    simplify(name, word);
    return find_ending(word, "date|datetime|datum|fecha") != NULL;
}

bool rs_names_match(rs_span name, const char *other)
{
    char first[RS_NAME_SIZE];
    char second[RS_NAME_SIZE];
    simplify(name, first);
    simplify(rs_span_of(other), second);
    return first[0] && strcmp(first, second) == 0;
}

int32_t rs_find_name(const rs_span *names, int32_t n_names, const char *name, int32_t *found)
{
    int32_t count = 0;
    for (int pass = 0; pass < 2 && count == 0; pass++) {
        for (int32_t k = 0; k < n_names; k++) {
            if (pass == 0 ? rs_spans_equal(names[k], rs_span_of(name)) : rs_names_match(names[k], name)) {
                *found = k;
                count++;
            }
        }
    }
    return count;
}
