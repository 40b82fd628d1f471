/* Fits the options given, if any, and then prints this process's threads and what it has mapped. */
#include <recsys/recsys.h>

#include <stdio.h>

static void print_file(const char *path)
{
    FILE *file = fopen(path, "r");
    for (int byte = 0; file && (byte = getc(file)) != EOF;)
        putchar(byte);
    if (file)
        fclose(file);
}

static int fit_fails(const char *path, const char *text)
{
    recsys_urm *ratings = NULL;
    recsys_options *options = NULL;
    recsys_slim *model = NULL;
    const int failed = recsys_urm_read(path, NULL, &ratings) || recsys_options_parse(text, &options) ||
                       recsys_slim_fit(ratings, options, &model);
    recsys_slim_free(model);
    recsys_options_free(options);
    recsys_urm_free(ratings);
    return failed;
}

int main(int argc, char **argv)
{
    if (argc == 3 && fit_fails(argv[1], argv[2])) {
        puts(recsys_last_error());
        return 1;
    }
    puts(recsys_version());
    print_file("/proc/self/status");
    print_file("/proc/self/maps");
    return 0;
}
