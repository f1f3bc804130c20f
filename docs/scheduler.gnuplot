# Draws scheduler.png from a trace. scheduler.md has the commands.
set terminal png size 900, 520 font ",10"
set output "docs/scheduler.png"
set datafile separator ","
set multiplot layout 3, 1 margins 0.1, 0.98, 0.09, 0.97 spacing 0, 0.04
set grid
set key right bottom box opaque
set format x ""

set logscale y 2
set yrange [0.2:14]
set ylabel "dt_x, ms" noenhanced
plot "trace.csv" using "time":(1e3 * column("dt_x")) with fsteps lw 2 lc "#1f6f8b" notitle, \
  "" using "time":(column("refined") > 0 ? 1e3 * column("dt_x") : NaN) pt 7 lc "#d1495b" title "refined"

unset key
unset logscale y
set yrange [0:1.2]
set ylabel "drift"
plot "trace.csv" using "time":"drift" with fsteps lc "#1f6f8b" notitle

set format x "%g"
set xlabel "time, s"
unset ylabel
set yrange [-0.3:3.3]
set ytics ("calm" 0, "watch" 1, "floor" 2, "strong" 3)
plot "trace.csv" using "time":"rung" with fsteps lw 2 lc "#1f6f8b" notitle
unset multiplot
