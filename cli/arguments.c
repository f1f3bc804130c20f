#include "cli/arguments.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/video.h"

static const char kHelp[] =
    "Usage: mjvbd run MODEL [--seconds S] [--json] [--out FILE] [--trace FILE.csv]\n"
    "       mjvbd run MODEL --worlds N [--threads T] [--backend B] [--clock C] ...\n"
    "       mjvbd estimate MODEL [--worlds N] [--json]\n"
    "       mjvbd view MODEL [--out FILE.obj]\n"
    "       mjvbd convert MODEL.xml OUT.xml [--edge L] [--sdf] [--fill]\n"
    "       mjvbd convert MESH OUT.xml [--scale S] [--edge L] [--fill]\n"
    "       mjvbd fit MODEL RECORDING ...\n"
    "\n"
    "run steps an MJCF or MJB model without a window, then prints its real-time factor,\n"
    "the solver's residual, the peak strain, what the scheduler did, its health and how\n"
    "full its buffers got. For a batch it prints world-steps per second, and names the\n"
    "worlds that are unhealthy.\n"
    "estimate predicts the memory that it takes.\n"
    "view opens it in a window; F1 lists the keys.\n"
    "convert turns a model's flexes into deformables, or makes a scene from a mesh, and\n"
    "lists what it changed. A mesh is .obj, .stl or .msh.\n"
    "Only the command of the Python package has fit (see mjvbd fit --help) and --fill,\n"
    "and reads .ply, .vtk, .vtu, .vtp, .gltf and .glb.\n"
    "\n"
    "  --seconds S   simulated time (default 2)\n"
    "  --worlds N    number of worlds (default 1)\n"
    "  --threads T   threads of the batch (default: one for each processor)\n"
    "  --backend B   cpu, cuda or auto (default: the model's, or else cpu)\n"
    "  --clock C     world or shared (default: the model's, or else world)\n"
    "  --json        print the report as one JSON object\n"
    "  --out FILE    write the last frame: a picture to FILE.png, or the meshes to FILE.obj;\n"
    "                or the whole run, through ffmpeg, to FILE.mp4, .webm or .gif;\n"
    "                or with its stress, for ParaView, to FILE.pvd\n"
    "  --convert     convert the model or mesh in memory first\n"
    "  --scale S     multiply a mesh's coordinates by S\n"
    "  --edge L      remesh to edges of about L metres\n"
    "  --fill        fill a closed surface with tetrahedra\n"
    "  --sdf         turn concave mesh geoms into SDF geoms\n"
    "  --trace FILE  write what the scheduler did in each step to FILE.csv\n"
    "  --help        print this text\n"
    "  --version     print the versions of mjvbd and MuJoCo\n"
    "\n"
    "Exit codes: 0 done, 1 the model or the batch did not load, 2 bad usage,\n"
    "            3 the simulation broke down, 4 a result could not be written.\n";

#define OF_PYTHON " needs the command of the Python package: pip install 'mjvbd[%s]'"

static const double kMaxSeconds = 1e6, kMaxWorlds = 1e9, kMaxThreads = 1024;

static bool parse_seconds(const char* text, double* seconds) {
  char* end = NULL;
  *seconds = strtod(text, &end);
  return (end != text && !*end && *seconds >= 0 && *seconds <= kMaxSeconds) ||
         print_error("--seconds is '%s'; give a number from 0 to %.0f, such as 1.5", text,
                     kMaxSeconds);
}

static bool parse_length(const char* option, const char* text, double* scale) {
  char* end = NULL;
  *scale = strtod(text, &end);
  return (end != text && !*end && *scale > 0 && *scale < mjMAXVAL) ||
         print_error("--%s is '%s'; give a positive number, such as 0.001", option, text);
}

static bool parse_count(const char* option, const char* text, double max, double* count) {
  char* end = NULL;
  *count = (double)strtoll(text, &end, 10);
  return (end != text && !*end && *count >= 1 && *count <= max) ||
         print_error("--%s is '%s'; give a whole number from 1 to %.0f", option, text, max);
}

// The place of `text` among the words, from 1, or 0.
static int place_among(const char* text, const char* const* words) {
  for (int k = 0; words[k]; k++) {
    if (!strcmp(text, words[k])) return k + 1;
  }
  return 0;
}

static bool parse_batch_option(int option, const char* text, mjvbdBatchOptions* batch) {
  static const char* const kBackends[] = {"cpu", "cuda", "auto", NULL};
  static const char* const kClocks[] = {"world", "shared", NULL};
  if (option == 'b') {
    batch->backend = (mjvbdBackend)place_among(text, kBackends);
    return batch->backend || print_error("--backend is '%s'; give cpu, cuda or auto", text);
  }
  if (option == 'c') {
    batch->clock = (mjvbdClock)place_among(text, kClocks);
    return batch->clock || print_error("--clock is '%s'; give world or shared", text);
  }
  double threads = 0;
  if (!parse_count("threads", text, kMaxThreads, &threads)) return false;
  batch->nthread = (int)threads;
  return true;
}

// Refuses the options of other commands.
static bool check_options(const Arguments* arguments) {
  const Command command = arguments->command;
  if (command == kEstimate && (arguments->out || arguments->trace || arguments->seconds >= 0))
    return print_error("estimate does not run the model; remove --seconds, --out and --trace");
  if (command == kEstimate && arguments->batched)
    return print_error("estimate does not run the model; remove --threads, --backend and --clock");
  const bool of_run = arguments->trace || arguments->seconds >= 0 || arguments->batched ||
                      arguments->worlds > 0 || arguments->json;
  if (command == kView && of_run)
    return print_error("view takes only --out, and --convert with its options");
  if (command == kConvert && (of_run || arguments->out))
    return print_error("convert takes only --scale, --edge, --fill and --sdf");
  const mjvbdConvertOptions* options = &arguments->conversion;
  if (arguments->convert || command == kConvert) return true;
  if (options->scale) return print_error("--scale is for a mesh; add --convert");
  return !(options->edge || options->sdf) ||
         print_error("--%s is for a conversion; add --convert", options->sdf ? "sdf" : "edge");
}

// Gives the options that are missing their defaults.
static bool set_defaults(Arguments* arguments) {
  arguments->batched |= arguments->worlds > 0;
  if (arguments->command == kRun && arguments->worlds > MJVBD_MAX_WORLDS)
    return print_error("--worlds is %.0f; a batch has at most %d", arguments->worlds,
                       MJVBD_MAX_WORLDS);
  if (arguments->batched &&
      (arguments->trace || video_is_named(arguments->out) || has_extension(arguments->out, ".pvd")))
    return print_error(
        "%s is for one world; remove it, or --worlds, --threads, --backend and --clock",
        arguments->trace ? "--trace" : "a video or a series");
  if (arguments->seconds < 0) arguments->seconds = 2;
  if (arguments->worlds == 0) arguments->worlds = 1;
  return true;
}

static bool check_files(const Arguments* arguments) {
  const char* out = arguments->out;
  if (arguments->trace && !has_extension(arguments->trace, ".csv"))
    return print_error("--trace is '%s'; give a name that ends in .csv", arguments->trace);
  if (arguments->command == kConvert) {
    return has_extension(out, ".xml") ||
           print_error("the output is '%s'; give a name that ends in .xml", out);
  }
  struct stat input, output;
  if (out && !stat(arguments->model, &input) && !stat(out, &output) &&
      input.st_dev == output.st_dev && input.st_ino == output.st_ino)
    return print_error("--out is '%s', which is the input; give another name", out);
  if (!out || has_extension(out, ".obj")) return true;
  if (arguments->command == kView)
    return print_error("--out is '%s'; give view a name that ends in .obj", out);
  return has_extension(out, ".png") || has_extension(out, ".pvd") || video_is_named(out) ||
         print_error(
             "--out is '%s'; give a name that ends in .png or .obj, or in .mp4, .webm, .gif or "
             ".pvd",
             out);
}

static bool parse_words(int count, char** words, Arguments* arguments) {
  static const char* const kCommands[] = {"run", "estimate", "view", "convert", NULL};
  if (count == 0) return print_error("no command; try 'mjvbd run MODEL', or 'mjvbd --help'");
  arguments->command = (Command)place_among(words[0], kCommands);
  if (!arguments->command)
    return print_error("unknown command '%s'; try 'mjvbd run MODEL', or 'mjvbd --help'", words[0]);
  if (arguments->command == kConvert && count != 3)
    return print_error("convert takes an input and an output, such as 'in.xml out.xml'");
  if (count == 1) return print_error("%s needs a model, such as models/towel.xml", words[0]);
  if (arguments->command != kConvert && count > 2)
    return print_error("%s takes one model; remove '%s'", words[0], words[2]);
  if (!check_options(arguments) || !set_defaults(arguments)) return false;
  arguments->model = words[1];
  if (arguments->command == kConvert) arguments->out = words[2];
  return check_files(arguments);
}

bool arguments_parse(int argc, char** argv, Arguments* arguments, ExitCode* code) {
  static const struct option kOptions[] = {
      {"seconds", required_argument, NULL, 's'}, {"json", no_argument, NULL, 'j'},
      {"out", required_argument, NULL, 'o'},     {"trace", required_argument, NULL, 't'},
      {"help", no_argument, NULL, 'h'},          {"version", no_argument, NULL, 'v'},
      {"worlds", required_argument, NULL, 'w'},  {"threads", required_argument, NULL, 'n'},
      {"backend", required_argument, NULL, 'b'}, {"clock", required_argument, NULL, 'c'},
      {"convert", no_argument, NULL, 'C'},       {"scale", required_argument, NULL, 'S'},
      {"edge", required_argument, NULL, 'E'},    {"sdf", no_argument, NULL, 'D'},
      {"fill", no_argument, NULL, 'F'},          {NULL, 0, NULL, 0}};
  *arguments = (Arguments){.seconds = -1};
  *code = kExitUsage;
  if (argc > 1 && !strcmp(argv[1], "fit")) return print_error("fit" OF_PYTHON, "fit");
  for (int option; (option = getopt_long(argc, argv, ":h", kOptions, NULL)) != -1;) {
    switch (option) {
      case 's':
        if (!parse_seconds(optarg, &arguments->seconds)) return false;
        break;
      case 'w':
        if (!parse_count("worlds", optarg, kMaxWorlds, &arguments->worlds)) return false;
        break;
      case 'n':
      case 'b':
      case 'c':
        arguments->batched = true;
        if (!parse_batch_option(option, optarg, &arguments->batch)) return false;
        break;
      case 'S':
        if (!parse_length("scale", optarg, &arguments->conversion.scale)) return false;
        break;
      case 'E':
        if (!parse_length("edge", optarg, &arguments->conversion.edge)) return false;
        break;
      case 'D':
        arguments->conversion.sdf = 1;
        break;
      case 'F':
        return print_error("--fill" OF_PYTHON, "fill");
      case 'C':
        arguments->convert = true;
        break;
      case 'j':
        arguments->json = true;
        break;
      case 'o':
        arguments->out = optarg;
        break;
      case 't':
        arguments->trace = optarg;
        break;
      case 'h':
        fputs(kHelp, stdout);
        *code = kExitOk;
        return false;
      case 'v':
        printf("mjvbd %s (MuJoCo %s, %s kernels)\n", mjvbd_version(), mj_versionString(),
               mjvbd_kernels());
        *code = kExitOk;
        return false;
      case ':':
        return print_error("%s needs a value; see 'mjvbd --help'", argv[optind - 1]);
      default:
        return print_error("unknown option '%s'; see 'mjvbd --help'", argv[optind - 1]);
    }
  }
  return parse_words(argc - optind, argv + optind, arguments);
}
