/* Findings that a package has chosen to live with. */
#ifndef FOIBLE_JULIA_ACCEPT_H
#define FOIBLE_JULIA_ACCEPT_H

#include "base/job.h"

/* The findings of an earlier report in JSON. Empty, after misuse, if the file is no such report. */
Table accept_read_baseline(Job *job, const char *path);
/* Copies the findings to the job's diagnostics. One that a comment or the baseline accepts becomes a note. */
void accept_findings(Job *job, const Diags *findings, const Table *baseline);

#endif
