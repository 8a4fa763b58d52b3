#ifndef TPCGPU_LIB_BACKEND_CHOICE_H
#define TPCGPU_LIB_BACKEND_CHOICE_H

#include "context.h"

/* Starts the back end that the context's options, or else the environment, ask for. */
tpcgpu_status open_chosen_backend(tpcgpu_context *context);

#endif
