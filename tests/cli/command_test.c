// The mjvbd command, run as a user would.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/shell.h"

static void save(const char* name, Setup setup) {
  write_file(name, setup_xml(setup));
}

TestSuite(command, .init = enter, .fini = leave);

Test(command, has_help_and_a_version) {
  cr_expect_eq(mjvbd("--help"), 0);
  EXPECT_OUTPUT("--seconds");
  cr_expect_eq(mjvbd("--version"), 0);
  EXPECT_OUTPUT(text("mjvbd %s (MuJoCo %s", mjvbd_version(), mj_versionString()));
}

Test(command, names_bad_usage) {
  const char* cases[][2] = {
      {"", "no command"},
      {"walk", "'walk'"},
      {"run", "needs a model"},
      {"run a b", "remove 'b'"},
      {"run a --worlds 2 --trace a.csv", "--trace is for one world"},
      {"run a --threads 0", "--threads is '0'"},
      {"run a --backend gpu", "cpu, cuda or auto"},
      {"run a --clock own", "world or shared"},
      {"estimate a --threads 2", "remove --threads"},
      {"estimate a --seconds 1", "remove --seconds"},
      {"estimate a --worlds 2.5", "'2.5'"},
      {"run a --fast", "'--fast'"},
      {"run a --seconds", "needs a value"},
      {"run a --seconds 1,5", "'1,5'"},
      {"run a --seconds nan", "'nan'"},
      {"run a --trace a.xml", "ends in .csv"},
      {"run a --out a.jpg", ".png or .obj"},
      {"run a --out a.gif --worlds 2", "a video or a series is for one world"},
      {"run a --scale 2", "add --convert"},
      {"view a --seconds 1", "view takes only"},
      {"view a --out a.png", "ends in .obj"},
      {"convert a", "an input and an output"},
      {"convert a b.obj", "ends in .xml"},
      {"convert a b.xml --scale -1", "'-1'"},
      {"convert a b.xml --json", "only --scale"}};
  for (size_t k = 0; k < sizeof(cases) / sizeof(*cases); k++) {
    cr_expect_eq(mjvbd(cases[k][0]), 2);
    EXPECT_OUTPUT(cases[k][1]);
  }
}

Test(command, has_an_exit_code_for_each_failure) {
  cr_expect_eq(mjvbd("run absent.xml"), 1);
  EXPECT_OUTPUT("No such file");
  save("bad.xml", (Setup){.keys = "pin=99"});
  cr_expect_eq(mjvbd("run bad.xml"), 1);
  EXPECT_OUTPUT("'pin' has 99");
  save("wild.xml", (Setup){.option = "gravity='0 0 -1e6'"});
  cr_expect_eq(mjvbd("run wild.xml --json"), 3);
  EXPECT_OUTPUT("\"health\": \"INVALID\", \"causes\": {\"blown_up\": 0.01");
  cr_expect_eq(mjvbd("run wild.xml --out absent/a.obj"), 4);
  cr_expect(!strstr(output, "simulated"));
}

Test(command, reports_in_words_and_in_json) {
  save("a \"é\xff\t.xml", (Setup){.keys = "pin=0"});
  cr_expect_eq(mjvbd("run *.xml --seconds .1"), 0);
  EXPECT_OUTPUT("0.1 s in 50 steps");
  EXPECT_OUTPUT("real-time factor");
  cr_expect(!strchr(output, '\r'), "a progress bar without a terminal");
  cr_expect_eq(mjvbd("run *.xml --seconds .1 --json"), 0);
  EXPECT_OUTPUT("{\"model\": \"a \\\"é\\ufffd\\u0009.xml\", \"health\": \"OK\"");
  EXPECT_OUTPUT("\"vertices\": 64, \"seconds\": 0.1, \"steps\": 50");
}

Test(command, writes_the_surface_as_obj) {
  save("block.xml", (Setup){.mesh = BLOCK, .body = "pos='0 0 1'"});
  cr_expect_eq(mjvbd("run block.xml --seconds 0 --out block.obj"), 0);
  shell("head -n 2 block.obj; grep -c '^v ' block.obj; grep -c '^f ' block.obj; ls");
  cr_expect_str_eq(output, "o skin\nv -0.03 -0.03 0.97\n64\n108\nblock.obj\nblock.xml\n");
}

Test(command, draws_the_cloth_where_it_is) {
  save("sheet.xml", (Setup){.mesh = SHEET " rgba='1 0 0 1'",
                            .world = "<camera pos='0 0 .4'/>",
                            .extra = "<visual><global offwidth='64' offheight='48'/></visual>"});

  // Mesa keeps its memory until the process ends
  setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
  cr_assert_eq(mjvbd("run sheet.xml --seconds 0 --out a.png"), 0, "%s", output);
  cr_assert_eq(mjvbd("run sheet.xml --seconds .2 --out b.png"), 0);
  cr_expect_eq(shell("cmp a.png b.png"), 1);
  shell("od -A n -t x1 -j 12 -N 12 a.png");
  EXPECT_OUTPUT("49 48 44 52 00 00 00 40 00 00 00 30");
}

Test(command, runs_every_example) {
  const char* names[] = {"towel", "flag", "jelly", "cantilever", "pad", "hammock", "grasp"};
  for (size_t k = 0; k < sizeof(names) / sizeof(*names); k++) {
    cr_expect_eq(mjvbd(text("run '%s/models/%s.xml' --seconds .25", SOURCE_DIR, names[k])), 0);
    EXPECT_OUTPUT("health            OK");
  }
}

// The number after a key of the JSON in `output`.
static double number_at(const char* key) {
  const char* at = strstr(output, text("\"%s\": ", key));
  cr_assert_not_null(at, "no '%s' in:\n%s", key, output);
  return strtod(at + strlen(key) + 4, NULL);
}

Test(command, suggests_a_size_at_which_nothing_overflows) {
  const char* tight = "<custom><numeric name='mjvbd/capacity' data='0 0 0 0 0'/></custom>";
  save("a.xml", (Setup){.body = "pos='0 0 .01'", .world = FLOOR, .extra = tight});
  cr_expect_eq(mjvbd("run a.xml --seconds 0.1"), 0);
  EXPECT_OUTPUT("vertex_geom     [##########  ");
  cr_expect_null(strstr(output, "overflows         0"), "%s", output);
  const char* element = strstr(output, "<numeric");
  cr_assert_not_null(element);
  save("a.xml",
       (Setup){.body = "pos='0 0 .01'",
               .world = FLOOR,
               .extra = text("<custom>%.*s</custom>", (int)strcspn(element, "("), element)});
  cr_expect_eq(mjvbd("run a.xml --seconds 0.1 --json"), 0);
  cr_expect_eq(number_at("overflows"), 0);
}

Test(command, estimates_memory_by_the_world) {
  save("a.xml", (Setup){0});
  cr_expect_eq(mjvbd("estimate a.xml"), 0);
  EXPECT_OUTPUT("depends on how crowded");
  cr_expect_eq(mjvbd("estimate a.xml --json"), 0);
  double one = number_at("total");
  cr_expect_gt(number_at("crowded_total"), one);
  cr_expect_eq(mjvbd("estimate a.xml --json --worlds 30"), 0);
  cr_expect_eq(number_at("total"), 30 * one - 29 * number_at("shared"));
}

// The most memory that a run had, in bytes.
static double resident_bytes(int worlds) {
  struct rusage usage;
  cr_assert_eq(mjvbd(text("run a.xml --seconds 0.01 --threads 1 --worlds %d", worlds)), 0);
  getrusage(RUSAGE_CHILDREN, &usage);
  return 1024.0 * (double)usage.ru_maxrss;
}

Test(command, a_batch_takes_the_memory_that_is_estimated) {
  if (dlsym(RTLD_DEFAULT, "__asan_init")) cr_skip_test("the sanitizer adds memory of its own");
  save("a.xml", (Setup){.mesh = "type='grid' dim='2' count='16 16 1' spacing='.02 .02 .02'",
                        .body = "pos='0 0 .001'",
                        .world = FLOOR});
  double few = resident_bytes(50), more = resident_bytes(100), most = resident_bytes(200);
  EXPECT_NEAR((most - more) / (more - few), 2, 0.1);
  cr_assert_eq(mjvbd("estimate a.xml --json --worlds 100"), 0);
  EXPECT_NEAR((most - more) / number_at("total"), 1, 0.2);
}

Test(command, runs_a_batch_and_names_its_unhealthy_worlds) {
  save("a.xml", (Setup){.keys = "pin=0"});
  cr_expect_eq(mjvbd("run a.xml --seconds 0.05 --out one.obj"), 0);
  cr_expect_eq(
      mjvbd("run a.xml --seconds 0.05 --worlds 3 --threads 2 --backend cpu --out many.obj"), 0);
  EXPECT_OUTPUT("world-steps/s");
  EXPECT_OUTPUT("3 OK, 0 DEGRADED, 0 INVALID");
  cr_expect_eq(shell("cmp one.obj many.obj"), 0);
  save("a.xml", (Setup){.extra = text_option("backend", "cuda")});
  cr_expect_eq(mjvbd("run a.xml --seconds 0.01 --backend cpu"), 0);

  save("a.xml",
       (Setup){.body = "pos='0 0 .001'", .world = FLOOR, .extra = numeric_option("memory", 0)});
  cr_expect_eq(mjvbd("run a.xml --seconds 0.01 --worlds 2 --clock shared"), 0);
  EXPECT_OUTPUT("world 1         DEGRADED, lost at 0.002 s");
  cr_expect_eq(mjvbd("run a.xml --seconds 0.01 --worlds 2 --json"), 0);
  EXPECT_OUTPUT("{\"world\": 1, \"health\": \"DEGRADED\", \"causes\": {\"lost\": 0.002}");
  cr_expect_gt(number_at("world_steps_per_second"), 0);
}

Test(command, an_interrupt_leaves_the_files_of_an_earlier_run_and_no_others) {
  save("a.xml", (Setup){.keys = "pin=0 7"});
  cr_assert_eq(mjvbd("run a.xml --seconds .04 --out a.pvd --trace a.csv"), 0);
  shell("md5sum *");
  const char* before = text("%s", output);
  save("a.xml", (Setup){.keys = "pin=0"});
  cr_expect_eq(mjvbd("run a.xml --seconds 1e6 --out a.pvd --trace a.csv & "
                     "until [ -e a_0001.vtu.$! ]; do sleep .01; done; kill $!; wait $!"),
               143);
  save("a.xml", (Setup){.keys = "pin=0 7"});
  shell("md5sum *");
  cr_expect_str_eq(output, before);
}

Test(command, traces_each_period_and_sums_them_in_the_report) {
  save("a.xml",
       (Setup){.keys = "pin=0 7 56 63",
               .option = "timestep='.01'",
               .world = "<body pos='0 0 .05'><freejoint/><geom size='.03' mass='1'/></body>",
               .extra = text("%s%s%s", numeric_option("jump", 0.001),
                             numeric_option("approach", 1e9), numeric_option("drift", 1e9))});
  cr_expect_eq(mjvbd("run a.xml --trace absent/a.csv"), 4);
  cr_expect_eq(mjvbd("run a.xml --seconds .1 --json --trace a.csv"), 0);
  double refined = number_at("refined"), jumps = number_at("jump"), least = number_at("least_dt_x");
  cr_expect(refined > 0 && least < 0.01);
  shell("head -n 1 a.csv");
  cr_expect_str_eq(
      output,
      "time,dt_x,level,rung,rigid_steps,substeps,sweeps,contacts,drift,residual,refined,"
      "rollbacks_jump,rollbacks_band,rollbacks_energy,rollbacks_residual,rollbacks_overflow,"
      "health\n");
  shell(
      "awk -F, 'NR == 2 || $2 < m {m = $2} NR > 1 {r += $11; j += $12} END {print NR, r, j, m}' "
      "a.csv");
  cr_expect_str_eq(output, text("11 %g %g %.12g\n", refined, jumps, least));
}

Test(command, films_a_run_in_real_time_and_leaves_no_file_if_ffmpeg_fails) {
  save("a.xml", (Setup){.extra = "<visual><global offwidth='65' offheight='49'/></visual>"});
  const char* formats[][2] = {{"mp4", "66,50,7"}, {"gif", "65,49,6"}, {"webm", "66,50,7"}};
  for (int k = 0; k < 3; k++) {
    cr_expect_eq(mjvbd(text("run a.xml --seconds 0.2 --out '-a: b.%s'", formats[k][0])), 0, "%s",
                 output);
    shell(
        text("ffprobe -v error -count_frames -show_entries stream=width,height,nb_read_frames "
             "-of csv 'file:-a: b.%s' && rm ./-a*",
             formats[k][0]));
    EXPECT_OUTPUT(formats[k][1]);
  }
  cr_expect_eq(shell("PATH=. '" COMMAND_PATH "' run a.xml --out b.mp4"), 4);
  EXPECT_OUTPUT("cannot start ffmpeg");
  cr_expect_eq(shell("ln -s /bin/false ffmpeg; PATH=. '" COMMAND_PATH "' run a.xml --out b.mp4"),
               4);
  EXPECT_OUTPUT("ffmpeg failed");
  cr_expect_neq(shell("ls b.mp4*"), 0);
}

Test(command, converts_to_a_file_or_on_the_way_to_a_run) {
  write_file("a.xml", "<mujoco><worldbody><flexcomp name='rag' " SHEET
                      "><edge equality='true'/></flexcomp>"
                      "</worldbody></mujoco>");
  cr_expect_eq(mjvbd("run a.xml --seconds 0"), 0);
  EXPECT_OUTPUT("--convert would");
  cr_expect_eq(mjvbd("run a.xml --convert --seconds 0.01 --json"), 0);
  EXPECT_OUTPUT("\"vertices\": 64");
  cr_expect_eq(mjvbd("convert a.xml b.xml"), 0);
  EXPECT_OUTPUT("1 converted, 0 left");
  cr_expect_eq(mjvbd("run b.xml --seconds 0.01 --json"), 0);
  EXPECT_OUTPUT("\"vertices\": 64");
  cr_expect_eq(mjvbd("convert a.xml ./a.xml"), 1);
  cr_expect_eq(mjvbd("convert a.xml missing/b.xml"), 4);

  write_file("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  cr_expect_eq(mjvbd("run a.obj"), 1);
  EXPECT_OUTPUT("add --convert");
  write_file("a.vtp", "<VTKFile/>");
  cr_expect_eq(mjvbd("run a.vtp"), 1);
  EXPECT_OUTPUT("add --convert");
  cr_expect_eq(mjvbd("run a.obj --convert --out a.obj"), 2);
  cr_expect_eq(mjvbd("run a.obj --convert --scale 0.1 --seconds 0.01"), 0);
  EXPECT_OUTPUT("0.1 x 0.1 x 0 m");
}

Test(command, says_why_it_has_no_window) {
  save("a.xml", (Setup){0});
  cr_expect_eq(shell("env -u DISPLAY -u WAYLAND_DISPLAY '" COMMAND_PATH "' view a.xml"), 4);
  EXPECT_OUTPUT("cannot open a window");
}
