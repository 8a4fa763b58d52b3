/* A command's result, for stdout: a JSON object, in which a key's ending gives its unit: _bytes,
 * _ms or _kilogauss. */
#ifndef TPCGPU_TOOLS_SUMMARY_H
#define TPCGPU_TOOLS_SUMMARY_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

void summary_count(json_t *summary, const char *key, uint64_t count);
void summary_real(json_t *summary, const char *key, double value);
void summary_text(json_t *summary, const char *key, const char *text);
void summary_hash(json_t *summary, const char *key, uint64_t hash);
void summary_print(json_t *summary, bool as_json);

#endif
