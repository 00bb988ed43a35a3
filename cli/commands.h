/* One function a command. Each gets the words from its own name on, and returns the exit code. */
#ifndef GPUAN_CLI_COMMANDS_H
#define GPUAN_CLI_COMMANDS_H

int command_profile(int argc, char **argv);
int command_stats(int argc, char **argv);
int command_analyze(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_import(int argc, char **argv);
int command_report(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_query(int argc, char **argv);
int command_status(int argc, char **argv);
int command_export(int argc, char **argv);
int command_schema(int argc, char **argv);

#endif
