// The settings with which Node.js, Python, .NET and the JVM list the code that they generate.
// They go into the command's environment, so they also reach a runtime that a script starts.
#ifndef SYMFOLD_RECORD_RUNTIMES_H
#define SYMFOLD_RECORD_RUNTIMES_H

#include "base/error.h"

enum runtime { RUNTIME_NODE, RUNTIME_PYTHON, RUNTIME_DOTNET, RUNTIME_JVM, RUNTIME_JAVA_COMMAND };

// Whether the user's own environment already decides if the runtime lists its code.
bool runtime_is_set_by_user(enum runtime runtime);
// Like execvp(), with the settings. What the user has set stays in force.
void runtimes_exec(char *const *command);

#endif
