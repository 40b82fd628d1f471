/* The steps that every way of making a URM shares. */
#ifndef RS_URM_BUILD_H
#define RS_URM_BUILD_H

#include "core/run.h"
#include "sparse/assemble.h"
#include "urm/urm.h"

typedef struct {
    int32_t duplicates;
    rs_run run;
} rs_build_settings;

/* The table row for the `duplicates` at `offset`. */
/* clang-format off */
#define RS_DUPLICATES_OPTION(offset)                                                                                   \
    {"duplicates", RS_CHOICE, offset, "auto",                                                                          \
     "What a repeated pair becomes; auto is sum for counts and Matrix Market, error for CSR and CSC, else last",                          \
     .choices = "auto|last|sum|max|error"}
/* clang-format on */

/* Reads the options of recsys_urm_build_options(). */
recsys_status rs_build_settings_read(const recsys_options *options, rs_build_settings *settings);

/* Gives an unfinished URM these events, in the order given. Its shape is that of its ids, or else is already set. The
 * caller still frees the triplets. */
recsys_status rs_urm_assemble(recsys_urm *urm, rs_triplets *triplets, const rs_build_settings *settings);

#endif
