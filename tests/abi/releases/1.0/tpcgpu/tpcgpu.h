/* tpcgpu: TPC cluster finding, tracking and compression, and silicon track fits, on GPUs and CPUs.
 *
 * This header includes the whole public API:
 *
 *   status.h       status codes, error messages, the library's version
 *   records.h      the layouts of digits, clusters, tracks and hits
 *   context.h      a back end and a device, with the caller's stream, allocator and log
 *   buffer.h       typed arrays in host, pinned or device memory
 *   bound.h        how much memory a call needs at most, and a limit on it
 *   detector.h     geometry and calibration
 *   settings.h     the table of named settings
 *   pages.h        raw pages, and the report on them
 *   decoder.h      raw pages to digits
 *   clusterizer.h  digits or raw pages to clusters, with Monte Carlo labels
 *   archive.h      clusters to and from the archive
 *   o2.h           clusters to and from the compressed format of ALICE O2
 *   tracker.h      clusters to fitted TPC tracks
 *   tpc_fitter.h   lists of clusters to fitted TPC tracks
 *   its_fitter.h   silicon hits and roads to tracks
 *
 * The shortest program, without its error checks:
 *
 *   tpcgpu_digits in = {.struct_size = sizeof in};
 *   tpcgpu_clusters out = {.struct_size = sizeof out};
 *   tpcgpu_context_create(NULL, &context);
 *   tpcgpu_buffer_wrap(context, TPCGPU_RECORD_DIGIT, TPCGPU_MEMORY_HOST, digits, n, n, &in.digits);
 *   tpcgpu_buffer_create(context, TPCGPU_RECORD_CLUSTER, TPCGPU_MEMORY_HOST, &out.clusters);
 *   tpcgpu_buffer_create(context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_HOST, &out.counts);
 *   tpcgpu_clusterizer_create(context, NULL, &clusterizer);
 *   tpcgpu_clusterizer_run(clusterizer, &in, &out);
 *
 * These rules hold for every function.
 *
 * Errors. A function returns a status, and tpcgpu_last_error() names the cause. The library never
 * prints, exits or aborts. After any error but TPCGPU_ERROR_DEVICE the handles stay usable.
 *
 * Handles are reference-counted: destroy each once, in any order. Destroying NULL does nothing.
 * A failed creation leaves NULL in the result.
 *
 * Threads. A context, with its buffers and processors, is used by one thread at a time. Different
 * contexts work independently. A detector may be shared by any number of threads. A child of
 * fork() must not use or destroy the contexts of its parent.
 *
 * Structs that begin with `struct_size` may grow at their end. Zero the struct, then set that
 * member to its sizeof; zero means the default in every other member. An older library refuses an
 * input in which a member that it lacks is not zero, and zeroes such members in a struct that it
 * fills. Pointers passed to a function are borrowed for the call, unless its description says
 * otherwise.
 *
 * Start and wait. Each processor has _start, _wait and _run, which is the two together. _start
 * checks the arguments and queues the work in the context's stream, after what is already there;
 * it blocks only to allocate, or to copy from or to TPCGPU_MEMORY_HOST. Input in that memory must
 * be complete at _start. Only pinned and device input may still be filled by earlier work in the
 * stream. The CPU back end does its work in _wait, and so may a GPU for input that is not on the
 * device while the stream is busy.
 *
 * _wait blocks until the outputs are complete. Faults in the data and the lengths of the outputs
 * are known only then, and it may grow an output or sort an input and run again. In between, the
 * inputs' memory must stay untouched, the outputs cannot be used, and the processor takes no other
 * call. A failed _start needs no _wait, and may have emptied the outputs. After a failed _wait they
 * have length 0 and their memory has undefined contents. Destroying a started processor waits, and
 * does not tell how the call went.
 *
 * Every buffer of a call belongs to the processor's context, and may be in any kind of memory.
 * An output must not overlap another buffer of the call.
 *
 * Results are the same bytes on every back end, with any number of threads, in every run. The
 * thread's floating-point mode and locale do not change them: for the time of a call, and of its
 * callbacks, the library may set the defaults, and it restores the caller's with their flags.
 */
#ifndef TPCGPU_TPCGPU_H
#define TPCGPU_TPCGPU_H

#include "archive.h"
#include "bound.h"
#include "buffer.h"
#include "clusterizer.h"
#include "context.h"
#include "decoder.h"
#include "detector.h"
#include "its_fitter.h"
#include "o2.h"
#include "pages.h"
#include "records.h"
#include "settings.h"
#include "status.h"
#include "tpc_fitter.h"
#include "tracker.h"

#endif
