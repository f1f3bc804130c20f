// The mjvbd command.

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/interrupt.h"
#include "cli/load.h"
#include "cli/memory.h"
#include "cli/output.h"
#include "cli/report.h"
#include "cli/temp_file.h"
#include "cli/video.h"
#include "cli/worlds.h"
#include "viewer/viewer.h"

// What a fatal error in MuJoCo means at this point of the program.
static ExitCode fatal_code = kExitModel;

static void on_warning(const char* message) {
  fprintf(stderr, "warning: %s\n", message);
}

static void on_error(const char* message) {
  print_error("%s", message);
  exit(fatal_code);
}

static bool flush_report(void) {
  return !fflush(stdout) || print_error("cannot print the report: %s", strerror(errno));
}

static ExitCode estimate_command(const Arguments* arguments, const mjModel* m, const mjData* d) {
  mjvbdMemory memory;
  if (mjvbd_estimate(m, &memory)) return kExitModel;
  (arguments->json ? estimate_json : estimate_text)(d, &memory, arguments->worlds);
  return flush_report() ? kExitOk : kExitOutput;
}

static ExitCode run_one(const Arguments* arguments, const mjModel* m, mjData* d,
                        Recorders recorders) {
  Run run = run_model(m, d, arguments->seconds, recorders);
  (arguments->json ? report_json : report_text)(arguments->model, &run);
  return run.unstable || run.health.level == MJVBD_INVALID ? kExitSimulation : kExitOk;
}

static ExitCode run_command(const Arguments* arguments, const mjModel* m, mjData* d) {
  const bool filmed = video_is_named(arguments->out),
             listed = has_extension(arguments->out, ".pvd"),
             still = arguments->out && !filmed && !listed;
  if (still && !output_check(arguments->out)) return kExitOutput;
  if (filmed || listed || arguments->trace) interrupt_defer();
  TempFile trace = {0};
  Video video;
  Series series;
  if (arguments->trace && !temp_file_open(&trace, arguments->trace)) return kExitOutput;
  if ((filmed && !video_open(&video, arguments->out, m)) ||
      (listed && !series_open(&series, arguments->out))) {
    if (trace.file) temp_file_discard(&trace);
    return kExitOutput;
  }

  fatal_code = kExitSimulation;
  ExitCode code =
      arguments->batched
          ? worlds_run(arguments, m, d)
          : run_one(arguments, m, d,
                    (Recorders){trace.file, filmed ? &video : NULL, listed ? &series : NULL});
  if (code == kExitModel) return code;
  bool reported = flush_report();

  fatal_code = kExitOutput;
  bool written = !trace.file || temp_file_finish(&trace);
  written &= !filmed || video_finish(&video);
  written &= !listed || series_finish(&series);
  interrupt_deliver();
  written &= !still || output_write(arguments->out, m, d);
  return code != kExitOk || (reported && written) ? code : kExitOutput;
}

static ExitCode model_command(const Arguments* arguments) {
  char error[1024];
  mjModel* m = load_model(arguments->model, arguments, error, sizeof(error));
  if (!m) {
    print_error("cannot load '%s': %s", arguments->model, error);
    return kExitModel;
  }
  mjData* d = mj_makeData(m);
  if (!mjvbd_count(m))
    on_warning(
        m->nflex && !arguments->convert
            ? "no body of this model has an mjvbd plugin; --convert would give its flexes one"
            : "no body of this model has an mjvbd plugin");
  ExitCode code = arguments->command == kEstimate ? estimate_command(arguments, m, d)
                                                  : run_command(arguments, m, d);
  mj_deleteData(d);
  mj_deleteModel(m);
  return code;
}

static ExitCode view_command(const Arguments* arguments) {
  if (arguments->out && !output_check(arguments->out)) return kExitOutput;
  Viewed viewed = {.path = arguments->model, .load = load_model, .context = arguments};
  if (!viewer_run(&viewed)) {
    print_error("%s", viewed.error);
    return kExitOutput;
  }
  if (!viewed.m) return kExitModel;
  const bool written = !arguments->out || output_write(arguments->out, viewed.m, viewed.d);
  mj_deleteData(viewed.d);
  mj_deleteModel(viewed.m);
  return written ? kExitOk : kExitOutput;
}

static ExitCode convert_command(const Arguments* arguments) {
  if (!output_check(arguments->out)) return kExitOutput;
  mjvbdConversion conversion;
  if (mjvbd_convert_with(arguments->model, arguments->out, &arguments->conversion, &conversion)) {
    print_error("cannot convert '%s': %s", arguments->model, mjvbd_error());
    return kExitModel;
  }
  printf("%swrote %s: %d converted, %d left\n", conversion.report, arguments->out,
         conversion.converted, conversion.left);
  mjvbd_conversion_free(&conversion);
  return flush_report() ? kExitOk : kExitOutput;
}

int main(int argc, char** argv) {
  Arguments arguments;
  ExitCode code;
  if (!arguments_parse(argc, argv, &arguments, &code)) return code;
  mju_user_warning = on_warning;
  mju_user_error = on_error;
  load_bundled_plugins();
  if (arguments.command == kView) return view_command(&arguments);
  return arguments.command == kConvert ? convert_command(&arguments) : model_command(&arguments);
}
