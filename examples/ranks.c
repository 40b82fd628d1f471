/* Trains SLIM or ALS on the ranks of an MPI job: see docs/many-machines.md.
 *
 *     mpirun -n 4 ranks slim ratings.safetensors model.safetensors "top_k=100 threads=8" */
#include <recsys/recsys.h>

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, n_ranks;
static double start_time;

/* The other ranks would wait for this one for ever, so a failure ends them all. */
static _Noreturn void fail(const char *reason)
{
    fprintf(stderr, "rank %d: %s\n", rank, reason);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void check(recsys_status status)
{
    if (status != RECSYS_OK)
        fail(recsys_last_error());
}

static void *allocate(int64_t count, size_t size)
{
    void *block = calloc((size_t)count, size);
    if (!block)
        fail("out of memory");
    return block;
}

static void report(const char *event)
{
    printf("%s after %.3f s\n", event, MPI_Wtime() - start_time);
}

/* MPI counts in ints, so a shard travels in pages. */
enum { PAGE = 4096 };

static MPI_Datatype run_of(int count, MPI_Datatype element)
{
    MPI_Datatype run;
    MPI_Type_contiguous(count, element, &run);
    MPI_Type_commit(&run);
    return run;
}

static void send_shard(const recsys_slim *shard, MPI_Datatype page)
{
    int64_t size = 0;
    check(recsys_slim_save_buffer(shard, NULL, 0, NULL, &size));
    char *bytes = allocate(size / PAGE + 1, PAGE);
    check(recsys_slim_save_buffer(shard, NULL, size, bytes, &size));
    MPI_Send(&size, 1, MPI_INT64_T, 0, 0, MPI_COMM_WORLD);
    MPI_Send(bytes, (int)(size / PAGE + 1), page, 0, 0, MPI_COMM_WORLD);
    free(bytes);
}

static void receive_shard(int sender, MPI_Datatype page, recsys_slim **shard)
{
    int64_t size = 0;
    MPI_Recv(&size, 1, MPI_INT64_T, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    char *bytes = allocate(size / PAGE + 1, PAGE);
    MPI_Recv(bytes, (int)(size / PAGE + 1), page, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check(recsys_slim_load_buffer(bytes, size, NULL, shard));
    free(bytes);
}

static void merge_and_save(recsys_slim *own, MPI_Datatype page, const char *path)
{
    recsys_slim **shards = allocate(n_ranks, sizeof(recsys_slim *)), *model = NULL;
    shards[0] = own;
    for (int sender = 1; sender < n_ranks; sender++)
        receive_shard(sender, page, &shards[sender]);
    check(recsys_slim_merge(n_ranks, shards, &model));
    report("Trained");
    check(recsys_slim_save(model, path));
    report("Saved");
    recsys_slim_free(model);
    for (int sender = 1; sender < n_ranks; sender++)
        recsys_slim_free(shards[sender]);
    free(shards);
}

/* Each rank keeps its shard in a file until the model is saved, so that a rerun after a crash fits only the rest. */
static void train_slim(const recsys_urm *ratings, const recsys_options *options, const char *path)
{
    char shard_path[FILENAME_MAX];
    if (snprintf(shard_path, sizeof shard_path, "%s.%d-of-%d", path, rank, n_ranks) >= FILENAME_MAX)
        fail("the model's path is too long");
    recsys_slim *shard = NULL;
    check(recsys_slim_load_or_fit_shard(ratings, rank, n_ranks, options, shard_path, &shard));

    MPI_Datatype page = run_of(PAGE, MPI_BYTE);
    if (rank == 0)
        merge_and_save(shard, page, path);
    else
        send_shard(shard, page);
    MPI_Type_free(&page);
    recsys_slim_free(shard);
    MPI_Barrier(MPI_COMM_WORLD);
    remove(shard_path);
}

static void add_up(recsys_als_worker *worker, recsys_status (*lend_sums)(recsys_als_worker *, double **, int64_t *))
{
    double *sums = NULL;
    int64_t n_sums = 0;
    check(lend_sums(worker, &sums, &n_sums));
    MPI_Allreduce(MPI_IN_PLACE, sums, (int)n_sums, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void gather_fixed_rows(recsys_als_worker *worker)
{
    float *rows = NULL;
    int32_t block_size = 0, row_size = 0;
    check(recsys_als_fixed_rows(worker, &rows, &block_size, &row_size));
    MPI_Datatype row = run_of(row_size, MPI_FLOAT);
    MPI_Allgather(MPI_IN_PLACE, 0, row, rows, block_size, row, MPI_COMM_WORLD);
    MPI_Type_free(&row);
}

/* Frees the ratings as soon as the worker has its own rows and columns. */
static void train_als(recsys_urm **ratings, const recsys_options *options, const char *path)
{
    recsys_als_worker *worker = NULL;
    check(recsys_als_worker_create(*ratings, rank, n_ranks, options, &worker));
    recsys_urm_free(*ratings);
    *ratings = NULL;

    add_up(worker, recsys_als_partial_summary);
    check(recsys_als_start(worker));
    for (int32_t is_over = 0; !is_over;) {
        add_up(worker, recsys_als_partial_gram);
        gather_fixed_rows(worker);
        check(recsys_als_solve_block(worker, &is_over));
    }

    if (rank == 0) {
        recsys_mf *model = NULL;
        check(recsys_als_finish(worker, &model));
        report("Trained");
        check(recsys_mf_save(model, path));
        report("Saved");
        recsys_mf_free(model);
    }
    recsys_als_worker_free(worker);
}

/* A saved URM is mapped, so the ranks of a machine share one copy. Any other file is read as text. */
static recsys_urm *open_ratings(const char *path)
{
    recsys_urm *ratings = NULL;
    recsys_options *mapped = NULL;
    int32_t kind = 0;
    check(recsys_options_parse("mmap=true", &mapped));
    check(recsys_file_kind(path, &kind) == RECSYS_OK ? recsys_urm_load(path, mapped, &ratings)
                                                     : recsys_urm_read(path, NULL, &ratings));
    recsys_options_free(mapped);
    return ratings;
}

int main(int argc, char **argv)
{
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    if (argc < 4 || argc > 5 || (strcmp(argv[1], "slim") != 0 && strcmp(argv[1], "als") != 0))
        fail("usage: ranks slim|als RATINGS-FILE MODEL-FILE [OPTIONS]");

    start_time = MPI_Wtime();
    recsys_options *options = NULL;
    check(recsys_options_parse(argc == 5 ? argv[4] : "", &options));
    recsys_urm *ratings = open_ratings(argv[2]);
    if (strcmp(argv[1], "slim") == 0)
        train_slim(ratings, options, argv[3]);
    else
        train_als(&ratings, options, argv[3]);

    recsys_urm_free(ratings);
    recsys_options_free(options);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
