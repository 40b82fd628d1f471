/* Catalogues: their kinds of column, their features, and matching them to items. */
#include "catalogue/builder.h"
#include "support/entries.h"
#include "support/saved.h"

#include <math.h>
#include <stdlib.h>

static recsys_status read_text(const char *text, const char *options, recsys_catalogue **out)
{
    bytes_to_file(text, (int64_t)strlen(text), "items.csv");
    return recsys_catalogue_read("items.csv", with("%s", options), out);
}

static recsys_catalogue *catalogue_of(const char *text, const char *options)
{
    recsys_catalogue *catalogue = NULL;
    assert_ok(read_text(text, options, &catalogue));
    return catalogue;
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* As "tea[brand=Acme size=L] jam[]", with each item's features sorted. It frees the catalogue. */
static const char *features_taking(recsys_catalogue *catalogue, const rs_ids *known)
{
    static char text[4096];
    char *at = text;
    rs_features features;
    const rs_axis items = {recsys_catalogue_n_items(catalogue), catalogue->item_ids};
    assert_ok(rs_catalogue_features(catalogue, items, known, &features));
    for (int32_t item = 0; item < items.count; item++) {
        const char *names[32];
        const int32_t n = rs_csr_row_length(&features.matrix, item);
        for (int32_t k = 0; k < n; k++)
            names[k] = rs_ids_name(features.names, features.matrix.columns[features.matrix.offsets[item] + k]);
        qsort((void *)names, (size_t)n, sizeof *names, compare_names);
        at += rs_format(at, 64, "%s%s[", item ? " " : "", rs_ids_name(items.ids, item));
        for (int32_t k = 0; k < n; k++)
            at += rs_format(at, 64, "%s%s", k ? " " : "", names[k]);
        at = stpcpy(at, "]");
    }
    rs_features_free(&features);
    recsys_catalogue_free(catalogue);
    return text;
}

#define assert_features(text, options, expected)                                                                       \
    assert_string_equal(features_taking(catalogue_of(text, options), NULL), expected)
#define assert_refused(text, options, status, words)                                                                   \
    assert_fails(read_text(text, options, &(recsys_catalogue *){NULL}), status, words)

TEST(each_kind_of_column_gives_its_features)
{
    const char *shop = "title,sku,brand,tags,price,organic,empty\n"
                       "Green TEA,tea,Acme Corp,hot|drink,4,yes,\n"
                       "\"Crème \xE2\x80\x9C\xC3\x89t\xC3\xA9\xE2\x80\x9D\",jam,Acme Corp,,2.5,no,\n"
                       "Tea-pot,pot,NA,hot,30,,\n"
                       "\"Oat\nmilk\",oat,Bolt,drink,2.50,TRUE,\n";
    recsys_catalogue *catalogue = catalogue_of(shop, "");
    static const char *const kinds[] = {"text", "category", "list", "number", "category"};
    for (int32_t k = 0; k < RS_COUNT(kinds); k++)
        assert_string_equal(recsys_catalogue_column_kind(catalogue, k), kinds[k]);
    assert_string_equal(recsys_catalogue_column_name(catalogue, 3), "price");
    assert_string_equal(recsys_catalogue_value(catalogue, "tea", "title", 0), "Green TEA");
    assert_string_equal(recsys_catalogue_value(catalogue, "tea", "Tags", 1), "drink");
    assert_null(recsys_catalogue_value(catalogue, "pot", "brand", 0));
    assert_null(recsys_catalogue_value(catalogue, "mug", "brand", 0));
    assert_null(recsys_catalogue_column_name(catalogue, RS_COUNT(kinds)));
    assert_string_equal(features_taking(catalogue, NULL),
                        "tea[brand=Acme Corp organic=yes price>=4 tags=drink tags=hot title~green title~tea] "
                        "jam[brand=Acme Corp price>=2.5 title~crème title~été] "
                        "pot[price>=4 tags=hot title~pot title~tea] "
                        "oat[brand=Bolt organic=yes price>=2.5 tags=drink title~milk title~oat]");
    assert_features("id,name,size\na,Red mug,1\nb,Red pot,2\n", "categories=name,size",
                    "a[name=Red mug size=1] b[name=Red pot size=2]");
    assert_features("id,name,size\na,Red mug,1\nb,Red pot,2\n", "ignore=SIZE",
                    "a[name~mug name~red] b[name~pot name~red]");
}

TEST(an_id_may_come_on_many_rows)
{
    assert_features("item,feature\n4,1\n5,70\n4,2\n4,1\n", "", "4[feature=1 feature=2] 5[feature=70]");
    assert_features("item,x\n4,1\n5,70\n4,2\n", "", "4[x=1 x=2] 5[x=70]");
    assert_features("4 1\n5 70\n4 2\n", "", "4[2=1 2=2] 5[2=70]");
}

TEST(files_as_people_save_them_read_alike)
{
    static const char *const files[] = {
        "id,genres,price\n7,Comedy|Drama,1.5\n8,Drama,1200\n",
        "\xEF\xBB\xBFid;genres;price\r\n7;Comedy|Drama;1,5\r\n8;Drama;1.200\r\n;;\r\n",
        "Our products,,\n,,\nid,genres,price\n7,\"Comedy, Drama\",$1.50\n8, Drama ,\"$1,200.00\"",
        "price\tgenres\tMovie ID\r1,50 €\tDrama;Comedy\t7\r1 200,00 €\tDrama\t8\r",
        ",id,genres,price\n0,7,\"['Comedy', 'Drama']\",1.5\n1,8,['Drama'],1200.0\n",
        "# stock\n\"id\",\"genres\",\"price\"\n\"7\",\"{Comedy,Drama}\",\"1.5\"\n\"8\",\"{Drama}\",\"1.2e3\"\n",
        "id,genres,price\n7,Comedy,1.5\nid,genres,price\n8,Drama,1200\n7,Drama,NULL\n",
    };
    for (int32_t k = 0; k < RS_COUNT(files); k++) {
        recsys_catalogue *catalogue = catalogue_of(files[k], "");
        const rs_catalogue_column *price = NULL;
        assert_ok(rs_catalogue_find_column(catalogue, "Price", &price));
        assert_near(price->numbers[price->members.columns[1]], 1200, 0);
        assert_string_equal(features_taking(catalogue, NULL),
                            "7[genres=Comedy genres=Drama price>=1.5] 8[genres=Drama price>=1.5]");
    }
    assert_features("1::Toy Story (1995)::Comedy|Drama\n2::Big Heat::Drama\n", "",
                    "1[2~1995 2~story 2~toy 3=Comedy 3=Drama] 2[2~big 2~heat 3=Drama]");
    assert_features("item,price\na,4\nb,ask\nc,5\n", "", "a[price>=4] b[price=ask] c[price>=4]");
    assert_features("item,added\na,02/01/1970\nb,13/01/1970\n", "", "a[added>=86400] b[added>=86400]");
}

TEST(bad_catalogues_name_their_fault)
{
    assert_refused("", "", RECSYS_ERROR_FORMAT, "no entries");
    assert_refused("item,brand\n", "", RECSYS_ERROR_FORMAT, "no items");
    assert_refused("item\ntea\n", "", RECSYS_ERROR_FORMAT, "one column");
    assert_refused("item,brand\ntea,Acme\n,Bolt\n", "", RECSYS_ERROR_FORMAT, "line 3: the item id, in column 1");
    assert_refused("item,brand\ntea,Acme, Inc\n", "", RECSYS_ERROR_FORMAT, "line 2: there are 3 fields");
    assert_refused("item,brand\ntea,\"Acme\njam,Bolt\n", "", RECSYS_ERROR_FORMAT, "line 2: a quote");
    assert_refused("item,price\ntea,4\nTOTAL,4\n", "", RECSYS_ERROR_FORMAT, "line 3: \"TOTAL\" is a note or a total");
    assert_refused("item,price\ntea,4\njam,2\n(2 rows)\n", "", RECSYS_ERROR_FORMAT, "line 4");
    assert_refused("id,product_id,tag\n1,7,hot\n", "", RECSYS_ERROR_FORMAT, "set item_column");
    assert_refused("tea,Acme\njam,Bolt\n", "", RECSYS_ERROR_FORMAT, "header=true");
    assert_refused("item;price\ntea;1,250\n", "", RECSYS_ERROR_FORMAT, "column \"price\": \"1,250\"");
    assert_refused("item,added\ntea,01/02/2024\n", "", RECSYS_ERROR_FORMAT, "date_order");
    assert_refused("item,price\ntea,4\njam,ask\n", "numbers=price", RECSYS_ERROR_FORMAT, "\"ask\" is not a number");
    assert_refused("item,price\ntea,4\n", "lists=tags", RECSYS_ERROR_OPTION, "no column \"tags\"");
    assert_refused("item,price\ntea,4\n", "item_column=3", RECSYS_ERROR_OPTION, "item_column=3");
    assert_fails(recsys_catalogue_read("absent.csv", NULL, &(recsys_catalogue *){NULL}), RECSYS_ERROR_IO, "absent");

    recsys_catalogue *catalogue = catalogue_of("item,brand\ntea,Acme\n,Bolt\n", "skip_bad_rows=true");
    assert_int_equal(recsys_catalogue_n_skipped(catalogue), 1);
    assert_string_equal(features_taking(catalogue, NULL), "tea[brand=Acme]");
}

TEST(bins_hold_equal_shares_in_a_file_of_many_windows)
{
    enum { N = 20000 };
    rs_text text = {0};
    assert_ok(rs_text_append(&text, "item,note,price\n"));
    for (int32_t k = 0; k < N; k++)
        assert_ok(rs_text_append(&text, "p%d,\"a\nb\",%d.5\n", k, k * 7919 % N));
    recsys_catalogue *catalogue = catalogue_of(text.bytes, "ignore=note");
    rs_features features;
    assert_ok(rs_catalogue_features(catalogue, (rs_axis){N, catalogue->item_ids}, NULL, &features));
    assert_int_equal(rs_csr_n_entries(&features.matrix), N);
    for (int32_t k = 0; k < N; k++)
        assert_near(rs_strtod(rs_ids_name(features.names, features.matrix.columns[k]) + strlen("price>="), NULL),
                    floor(k * 7919 % N / 2000.0) * 2000 + 0.5, 0);
    rs_features_free(&features);
    recsys_catalogue_free(catalogue);
    rs_free(text.bytes);
}

TEST(new_items_get_the_known_features)
{
    recsys_catalogue *old = catalogue_of("id,name,maker,use,price\na,Red mug,Acme Corp,hot|cold,1\n"
                                         "b,Red pot,Acme Corp,hot,2\nc,Big jar,Bolt,cold,8\nd,Big tin,Bolt,,9\n",
                                         "");
    rs_features known;
    assert_ok(rs_catalogue_features(old, (rs_axis){4, old->item_ids}, NULL, &known));
    const char *added = "id,price,name,maker,use,size\ne,100,Mug,Acme Corp,\"cold,hot,new\",L\nf,0,Red hat,,,\n";
    assert_string_equal(features_taking(catalogue_of(added, ""), known.names),
                        "e[maker=Acme Corp name~mug price>=8 use=cold use=hot] f[name~red price>=1]");
    rs_features_free(&known);
    recsys_catalogue_free(old);
}

TEST(items_are_matched_by_id_and_the_unrated_join)
{
    recsys_catalogue *catalogue = catalogue_of("item,brand\nnew,Bolt\njam,Acme\n", "");
    recsys_urm *urm = urm_from_text("user,item,plays,time\nann,tea,1,5\nbob,jam,2,6\nann,tea,3,7\n", "");
    recsys_urm *joined = NULL;
    rs_features features;
    assert_ok(rs_catalogue_join(catalogue, urm, &joined));
    assert_string_equal(recsys_urm_item_id(joined, 2), "new");
    assert_ok(rs_catalogue_features(catalogue, rs_urm_items(joined), NULL, &features));
    assert_memory_equal(features.matrix.offsets, ((int64_t[]){0, 0, 1, 2}), 4 * sizeof(int64_t));
    assert_string_equal(rs_ids_name(features.names, features.matrix.columns[0]), "brand=Acme");
    assert_entries(joined, "ann:tea=4@7 bob:jam=2@6");
    rs_features_free(&features);
    recsys_urm_free(urm);

    urm = urm_from_text("user,item\nann,oats\n", "");
    assert_int_not_equal(rs_catalogue_join(catalogue, urm, &joined), RECSYS_OK);
    assert_true(strstr(recsys_last_error(), "oats") && strstr(recsys_last_error(), "new"));
    assert_fails(rs_catalogue_match(catalogue, (rs_axis){2}, &(int32_t *){NULL}), RECSYS_ERROR_ARGUMENT, "no ids");
    recsys_urm_free(urm);
    recsys_catalogue_free(catalogue);
}

TEST(items_without_ids_go_by_their_indices)
{
    recsys_catalogue *catalogue = catalogue_of("item,brand\n3,Bolt\n0,Acme\n", "");
    int32_t *rows = NULL;
    int32_t count = 0;
    assert_ok(rs_catalogue_extend(catalogue, (rs_axis){2}, &count, &(rs_ids *){NULL}));
    assert_int_equal(count, 4);
    assert_ok(rs_catalogue_match(catalogue, (rs_axis){count}, &rows));
    assert_memory_equal(rows, ((int32_t[]){1, -1, -1, 0}), 4 * sizeof *rows);
    rs_free(rows);
    recsys_catalogue_free(catalogue);
    catalogue = catalogue_of("item,brand\n1,Bolt\n2,Acme\n", "");
    assert_fails(rs_catalogue_match(catalogue, (rs_axis){2}, &rows), RECSYS_ERROR_ARGUMENT, "count from 1");
    recsys_catalogue_free(catalogue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_column_gives_its_features),
        cmocka_unit_test(an_id_may_come_on_many_rows),
        cmocka_unit_test(files_as_people_save_them_read_alike),
        cmocka_unit_test(bad_catalogues_name_their_fault),
        cmocka_unit_test(bins_hold_equal_shares_in_a_file_of_many_windows),
        cmocka_unit_test(new_items_get_the_known_features),
        cmocka_unit_test(items_are_matched_by_id_and_the_unrated_join),
        cmocka_unit_test(items_without_ids_go_by_their_indices),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
