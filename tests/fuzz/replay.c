/* Stands in for libFuzzer: gives a target the inputs of a file, one a line, in hexadecimal. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!file) return EXIT_FAILURE;
    LLVMFuzzerInitialize(&argc, &argv);
    char *line = NULL;
    size_t capacity = 0, inputs = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0; inputs++) {
        for (ssize_t i = 0; i < length / 2; i++)
            line[i] = (char)strtoul((char[]){line[2 * i], line[2 * i + 1], 0}, NULL, 16);
        LLVMFuzzerTestOneInput((const uint8_t *)line, (size_t)length / 2);
    }
    free(line);
    fclose(file);
    printf("%zu inputs\n", inputs);
    return inputs ? EXIT_SUCCESS : EXIT_FAILURE;
}
