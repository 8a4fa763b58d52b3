/* The commands that take files through one processor. */
#include "commands.h"
#include "inputs.h"
#include "outputs.h"

static bool run_whole(Job *job)
{
    NpyWriter files[MAX_OUTPUTS];
    report_progress("reading", 0);
    if (!load_inputs(job, TPCGPU_MEMORY_HOST) ||
        !job_create_outputs(job, TPCGPU_MEMORY_HOST, &job->arrays) ||
        !create_output_files(job, files))
        return false;
    report_stage("processing", 0.1, 0.9);
    if (!job->step->run(job, &job->arrays)) return false;
    report_progress("writing", 0.9);
    return write_outputs(job, files) && job->step->summarize(job, &job->arrays);
}

bool command_step(const Command *self, const Options *options, json_t *summary)
{
    const double start_ms = clock_ms();
    Job job = {.step = self->step,
               .options = options,
               .in = options->words[1],
               .out = options->words[2],
               .summary = summary};
    const bool done = job_open(&job, self->name) &&
                      (job.step->run_in_pieces ? job.step->run_in_pieces : run_whole)(&job) &&
                      output_commit(&job.output);
    if (done) {
        summary_hash(summary, "output_hash", XXH3_64bits_digest(&job.hash));
        warn_of_files(job.in, job.step->unread,
                      "not read, since labels are not carried to the output");
        warn_of_stale_files(job.out, job.step->dependents);
    }
    job_close(&job);
    summary_text(summary, "output", job.out);
    summary_real(summary, "total_ms", clock_ms() - start_ms);
    return done;
}
