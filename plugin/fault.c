#include "plugin/fault.h"

#include <stdarg.h>
#include <stdio.h>

bool refuse(Fault* fault, const char* format, ...) {
  int used = snprintf(fault->text, sizeof(fault->text), "mjvbd: %s%s", fault->subject,
                      *fault->subject ? ": " : "");
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fault->text + used, sizeof(fault->text) - (size_t)used, format, arguments);
  va_end(arguments);
  return false;
}
