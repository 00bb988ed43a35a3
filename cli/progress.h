/* The line on a terminal's standard error that shows work once it has gone a second without output. A thread
 * draws it, so it moves during one long step too. It is erased before anything else is written there. */
#ifndef GPUAN_CLI_PROGRESS_H
#define GPUAN_CLI_PROGRESS_H

/* No line is shown from now on. */
void progress_silence(void);

/* Between these, the engine's activity is shown. `work` goes before it, and may be "". */
void progress_begin(const char *work);
void progress_end(void);
/* As a listener's `progress`. An import is shown in place of the work that set it off. */
void progress_import(void *unused, const char *what, double fraction);

/* Between these two the line is off the screen, and the caller may write whole lines. They nest. */
void progress_hide(void);
void progress_allow(void);
/* For a process that is about to end. Safe in a signal handler. */
void progress_erase_for_good(void);

#endif
