/** @file
 *  Saving and loading URMs and models, and exchanging models with Karypis's SLIM.
 *
 *  A file has the safetensors layout, with a format version and a checksum (docs/file-format.md). It holds the ids,
 *  the options that a model was fitted with and the caller's notes. A model file holds no user's history.
 *  Saving and loading take time in proportion to the file, and telling its kind reads only the header.
 *
 *  Saving is atomic and durable: the path names the old file until the whole new one is on disk, whatever goes wrong.
 *  The new file takes over the old one's permissions, and a symbolic link is followed.
 *
 *  Loading checks the checksum and every size, index and value. With `mmap=true` the large arrays stay in the file,
 *  so processes share one copy. Such a file may be saved over, renamed or removed, but not changed in place.
 *
 *  Every call that takes a path gives ::RECSYS_ERROR_IO if the file cannot be read or written. */
#ifndef RECSYS_STORE_H
#define RECSYS_STORE_H

#include <recsys/mf.h>
#include <recsys/slim.h>
#include <recsys/urm.h>

#ifdef __cplusplus
extern "C" {
#endif

/** What a file holds. */
enum recsys_file_kind_code {
    RECSYS_FILE_URM = 1,     /**< A ::recsys_urm. */
    RECSYS_FILE_SLIM = 2,    /**< A ::recsys_slim. */
    RECSYS_FILE_MF = 3,      /**< A ::recsys_mf. */
    RECSYS_FILE_POPULAR = 4, /**< A ::recsys_model of popularity alone. */
    RECSYS_FILE_BLEND = 5    /**< A ::recsys_model that blends others. */
};

/** Tells what a saved file holds, from its header alone.
 *  @param path The file.
 *  @param[out] kind One of ::recsys_file_kind_code.
 *  @return ::RECSYS_ERROR_FORMAT if it is not a file that this version can load. */
RECSYS_API recsys_status recsys_file_kind(const char *path, int32_t *kind);

/** Tells what a saved buffer holds, from its header alone.
 *  @param buffer The bytes.
 *  @param size How many there are.
 *  @param[out] kind One of ::recsys_file_kind_code.
 *  @return ::RECSYS_ERROR_FORMAT if it is not a buffer that this version can load. */
RECSYS_API recsys_status recsys_buffer_kind(const void *buffer, int64_t size, int32_t *kind);

/** Lists the options of recsys_urm_load(), recsys_model_load(), recsys_slim_load() and recsys_mf_load().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_load_options(void);

/** @name URMs
 *  @{ */

/** Saves a URM to a file.
 *  @param urm The URM.
 *  @param path The file to make or replace.
 *  @return ::RECSYS_ERROR_IO if it cannot be written. */
RECSYS_API recsys_status recsys_urm_save(const recsys_urm *urm, const char *path);

/** Saves a URM to a file, with notes of the caller's own.
 *  @param urm The URM.
 *  @param notes Any text; NULL keeps the notes that the URM was loaded with.
 *  @param path The file to make or replace.
 *  @return ::RECSYS_ERROR_IO if it cannot be written. */
RECSYS_API recsys_status recsys_urm_save_with_notes(const recsys_urm *urm, const char *notes, const char *path);

/** Saves a URM to memory, as the bytes of its file.
 *  @param urm The URM.
 *  @param notes As for recsys_urm_save_with_notes().
 *  @param capacity The room in `buffer`.
 *  @param[out] buffer Receives the bytes; NULL asks only for their number, which is quick.
 *  @param[out] size The number of bytes.
 *  @return ::RECSYS_ERROR_ARGUMENT if the buffer is too small. */
RECSYS_API recsys_status recsys_urm_save_buffer(const recsys_urm *urm, const char *notes, int64_t capacity,
                                                void *buffer, int64_t *size);

/** Loads a URM from a file.
 *  @param path The file.
 *  @param options See recsys_load_options().
 *  @param[out] out The URM, to be freed with recsys_urm_free().
 *  @return ::RECSYS_ERROR_FORMAT if the file is damaged, of another kind or of a newer format. */
RECSYS_API recsys_status recsys_urm_load(const char *path, const recsys_options *options, recsys_urm **out);

/** Loads a URM from memory.
 *  @param buffer The bytes of a file, which are copied.
 *  @param size How many there are.
 *  @param options See recsys_load_options(); `mmap=true` is an error.
 *  @param[out] out The URM, to be freed with recsys_urm_free().
 *  @return As recsys_urm_load(). */
RECSYS_API recsys_status recsys_urm_load_buffer(const void *buffer, int64_t size, const recsys_options *options,
                                                recsys_urm **out);

/** The notes that a loaded URM was saved with.
 *  @param urm The URM.
 *  @return Text borrowed from the URM; empty if there are none. */
RECSYS_API const char *recsys_urm_notes(const recsys_urm *urm);

/** @} */

/** @name Models of any kind
 *  @{ */

/** Saves a model to a file.
 *  @param model The model.
 *  @param path The file to make or replace.
 *  @return ::RECSYS_ERROR_IO if it cannot be written. */
RECSYS_API recsys_status recsys_model_save(const recsys_model *model, const char *path);

/** Saves a model to a file, with notes of the caller's own.
 *  @param model The model.
 *  @param notes Any text; NULL keeps the notes that the model was loaded with.
 *  @param path The file to make or replace.
 *  @return ::RECSYS_ERROR_IO if it cannot be written. */
RECSYS_API recsys_status recsys_model_save_with_notes(const recsys_model *model, const char *notes, const char *path);

/** Saves a model to memory, as the bytes of its file.
 *  @param model The model.
 *  @param notes As for recsys_model_save_with_notes().
 *  @param capacity The room in `buffer`.
 *  @param[out] buffer Receives the bytes; NULL asks only for their number, which is quick.
 *  @param[out] size The number of bytes.
 *  @return ::RECSYS_ERROR_ARGUMENT if the buffer is too small. */
RECSYS_API recsys_status recsys_model_save_buffer(const recsys_model *model, const char *notes, int64_t capacity,
                                                  void *buffer, int64_t *size);

/** Loads a model from a file.
 *  @param path The file.
 *  @param options See recsys_load_options().
 *  @param[out] out The model, to be freed with recsys_model_free().
 *  @return ::RECSYS_ERROR_FORMAT if the file is damaged, holds ratings or is of a newer format. */
RECSYS_API recsys_status recsys_model_load(const char *path, const recsys_options *options, recsys_model **out);

/** Loads a model from memory.
 *  @param buffer The bytes of a file, which are copied.
 *  @param size How many there are.
 *  @param options See recsys_load_options(); `mmap=true` is an error.
 *  @param[out] out The model, to be freed with recsys_model_free().
 *  @return As recsys_model_load(). */
RECSYS_API recsys_status recsys_model_load_buffer(const void *buffer, int64_t size, const recsys_options *options,
                                                  recsys_model **out);

/** The notes that a loaded model was saved with.
 *  @param model The model.
 *  @return Text borrowed from the model; empty if there are none. */
RECSYS_API const char *recsys_model_notes(const recsys_model *model);

/** @} */

/** @name Item-item models
 *  @{ */

/** Saves a model to a file.
 *  @param model The model.
 *  @param path The file to make or replace.
 *  @return ::RECSYS_ERROR_IO if it cannot be written. */
RECSYS_API recsys_status recsys_slim_save(const recsys_slim *model, const char *path);

/** Saves a model to a file, with notes of the caller's own.
 *  @param model The model.
 *  @param notes Any text; NULL keeps the notes that the model was loaded with.
 *  @param path The file to make or replace.
 *  @return ::RECSYS_ERROR_IO if it cannot be written. */
RECSYS_API recsys_status recsys_slim_save_with_notes(const recsys_slim *model, const char *notes, const char *path);

/** Saves a model to memory, as the bytes of its file.
 *  @param model The model.
 *  @param notes As for recsys_slim_save_with_notes().
 *  @param capacity The room in `buffer`.
 *  @param[out] buffer Receives the bytes; NULL asks only for their number, which is quick.
 *  @param[out] size The number of bytes.
 *  @return ::RECSYS_ERROR_ARGUMENT if the buffer is too small. */
RECSYS_API recsys_status recsys_slim_save_buffer(const recsys_slim *model, const char *notes, int64_t capacity,
                                                 void *buffer, int64_t *size);

/** Loads a model from a file.
 *  @param path The file.
 *  @param options See recsys_load_options().
 *  @param[out] out The model, to be freed with recsys_slim_free().
 *  @return ::RECSYS_ERROR_FORMAT if the file is damaged, of another kind or of a newer format. */
RECSYS_API recsys_status recsys_slim_load(const char *path, const recsys_options *options, recsys_slim **out);

/** Loads a model from memory.
 *  @param buffer The bytes of a file, which are copied.
 *  @param size How many there are.
 *  @param options See recsys_load_options(); `mmap=true` is an error.
 *  @param[out] out The model, to be freed with recsys_slim_free().
 *  @return As recsys_slim_load(). */
RECSYS_API recsys_status recsys_slim_load_buffer(const void *buffer, int64_t size, const recsys_options *options,
                                                 recsys_slim **out);

/** The notes that a loaded model was saved with.
 *  @param model The model.
 *  @return Text borrowed from the model; empty if there are none. */
RECSYS_API const char *recsys_slim_notes(const recsys_slim *model);

/** @} */

/** @name Latent-factor models
 *  @{ */

/** Saves a model to a file.
 *  @param model The model.
 *  @param path The file to make or replace.
 *  @return ::RECSYS_ERROR_IO if it cannot be written. */
RECSYS_API recsys_status recsys_mf_save(const recsys_mf *model, const char *path);

/** Saves a model to a file, with notes of the caller's own.
 *  @param model The model.
 *  @param notes Any text; NULL keeps the notes that the model was loaded with.
 *  @param path The file to make or replace.
 *  @return ::RECSYS_ERROR_IO if it cannot be written. */
RECSYS_API recsys_status recsys_mf_save_with_notes(const recsys_mf *model, const char *notes, const char *path);

/** Saves a model to memory, as the bytes of its file.
 *  @param model The model.
 *  @param notes As for recsys_mf_save_with_notes().
 *  @param capacity The room in `buffer`.
 *  @param[out] buffer Receives the bytes; NULL asks only for their number, which is quick.
 *  @param[out] size The number of bytes.
 *  @return ::RECSYS_ERROR_ARGUMENT if the buffer is too small. */
RECSYS_API recsys_status recsys_mf_save_buffer(const recsys_mf *model, const char *notes, int64_t capacity,
                                               void *buffer, int64_t *size);

/** Loads a model from a file.
 *  @param path The file.
 *  @param options See recsys_load_options().
 *  @param[out] out The model, to be freed with recsys_mf_free().
 *  @return ::RECSYS_ERROR_FORMAT if the file is damaged, of another kind or of a newer format. */
RECSYS_API recsys_status recsys_mf_load(const char *path, const recsys_options *options, recsys_mf **out);

/** Loads a model from memory.
 *  @param buffer The bytes of a file, which are copied.
 *  @param size How many there are.
 *  @param options See recsys_load_options(); `mmap=true` is an error.
 *  @param[out] out The model, to be freed with recsys_mf_free().
 *  @return As recsys_mf_load(). */
RECSYS_API recsys_status recsys_mf_load_buffer(const void *buffer, int64_t size, const recsys_options *options,
                                               recsys_mf **out);

/** The notes that a loaded model was saved with.
 *  @param model The model.
 *  @return Text borrowed from the model; empty if there are none. */
RECSYS_API const char *recsys_mf_notes(const recsys_mf *model);

/** @} */

/** @name Karypis SLIM's text models
 *
 *  A model has a line for each history item, of `item weight` pairs with items counted from 0. Karypis's Python package
 *  keeps the items' ids in a second file, the item map, one to a line.
 *  @{ */

/** Reads a model that `slim_learn` or Karypis's `save_model` wrote. It knows no popularity to back-fill by.
 *  @param path The model.
 *  @param map_path The item map; NULL for a model without ids.
 *  @param[out] out The model, to be freed with recsys_slim_free().
 *  @return ::RECSYS_ERROR_FORMAT if a file is malformed or the two disagree. */
RECSYS_API recsys_status recsys_slim_import_karypis(const char *path, const char *map_path, recsys_slim **out);

/** Writes a model for `slim_predict` or Karypis's `load_model`. Each file is replaced atomically.
 *  @param model The model.
 *  @param path The file for the weights.
 *  @param map_path The file for the item map, which lists indices if the model has no ids; NULL for none.
 *  @return ::RECSYS_ERROR_IO if a file cannot be written. */
RECSYS_API recsys_status recsys_slim_export_karypis(const recsys_slim *model, const char *path, const char *map_path);

/** @} */

#ifdef __cplusplus
}
#endif
#endif
