#include "formats/foreign.h"

#include "formats/core/memory.h"
#include "formats/core/text/words.h"

enum {
    FIRST_LINES = 40,
};

#define CONVERT(command) "convert it with `" command " | fold`"
#define VIA_SPEEDSCOPE "open it in speedscope, export it, and give fold that file"
#define PPROF_REPORT "a text report of pprof", "give fold the profile itself, or what `pprof -proto` makes of it"
#define STACKPROF "record with `raw: true`, and " CONVERT("stackprof --stackcollapse FILE")
#define PERF_REPORT "a report of `perf report`", "give fold the recording itself: `fold perf.data`"
#define LEGACY_PPROF "one of pprof's old text profiles", CONVERT("pprof -proto PROGRAM FILE")
#define INSTRUMENTS                                                                                                    \
    "a call tree copied from Instruments",                                                                             \
        CONVERT("xctrace export --input prog.trace --xpath '//table[@schema=\"time-profile\"]'")
#define NODE "run the program with `node --cpu-prof`, and give fold the .cpuprofile"
#define GPROF "it holds no stacks, so record the program anew: `collect PROGRAM | fold`"

static const struct foreign_format formats[] = {
    {"a time and allocation report of GHC (.prof)", CONVERT("inferno-collapse-ghcprof FILE"), .line = "COST CENTRE",
     .text = "Profiling Report"},
    {"a JSON profile of GHC (+RTS -pj)", VIA_SPEEDSCOPE, .start = "{", .text = "\"rts_arguments\":"},
    {"a heap profile of GHC (.hp)", "it holds no stacks; `hp2ps FILE` draws it", .start = "JOB \"",
     .line = "SAMPLE_UNIT"},
    {"an event log of GHC", "`hs-speedscope FILE` writes FILE.json, which fold reads", .start = "hdrbhetb"},
    {"a function trace of Xdebug",
     "record with xdebug.mode=profile, whose file fold reads, or with xdebug.trace_format=1 and " CONVERT(
         "stackcollapse-xdebug.php FILE"),
     .line = "TRACE START ["},
    {"a function trace of Xdebug in HTML", "record with xdebug.mode=profile, whose file fold reads", .start = "<table",
     .text = "class='xdebug-trace'"},
    {"a text report of stackprof", STACKPROF, .line = "Mode: ", .text = "miss rate)"},
    {"a text report of stackprof", STACKPROF, .line = "samples: ", .text = " self ("},
    {"a dump of stackprof", STACKPROF, .start = "\x04\x08{", .text = "missed_samples"},
    {"a JSON dump of stackprof", STACKPROF, .start = "{", .text = "\"missed_samples\":"},
    {PPROF_REPORT, .line = "Showing nodes accounting for "},
    {PPROF_REPORT, .line = "flat  flat%"},
    {PPROF_REPORT, .line = "-----------+--------------------------------------------------"},
    {PPROF_REPORT, .line = "PeriodType: "},
    {PPROF_REPORT, .line = "ROUTINE ====="},
    {"a text report of gperftools' pprof or of jeprof", "give fold the profile itself",
     .line = "Total: ", .text = " 100.0% "},
    {LEGACY_PPROF, .start = "--- contentionz "},
    {LEGACY_PPROF, .start = "--- heapz "},
    {LEGACY_PPROF, .start = "--- threadz "},
    {PERF_REPORT, .start = "#", .text = "\n# Overhead "},
    {PERF_REPORT, .start = "#", .text = "\n# Children "},
    {PERF_REPORT, .line = "# Event count (approx.): "},
    {"a summary of `perf stat`", GPROF, .line = "Performance counter stats for "},
    {"a report of gprof", GPROF, .line = "Flat profile:"},
    {"gprof's gmon.out", GPROF, .start = "gmon\x01"},
    {"a report of callgrind_annotate", "give fold the callgrind.out file itself", .line = "Profile data file '"},
    {"a report of ms_print", "give fold the massif.out file itself", .line = "ms_print arguments:"},
    {"a report of heaptrack_print", "give fold heaptrack's data file itself", .line = "reading file \"",
     .text = "please wait"},
    {"a profile of valgrind's DHAT", "run valgrind with `--tool=massif`, and give fold that file", .start = "{",
     .text = "\"dhatFileVersion\":"},
    {"a text report of Python's cProfile", "give fold the file of `python3 -m cProfile -o FILE`",
     .line = "ncalls  tottime  percall"},
    {"a dump of Python's faulthandler", CONVERT("stackcollapse-faulthandler.pl FILE"), .line = "File \"",
     .text = " (most recent call first):"},
    {"a log of V8 (node --prof)", NODE, .start = "v8-version,"},
    {"a report of `node --prof-process`", NODE, .line = "Statistical profiling result from "},
    {"a heap profile of V8", VIA_SPEEDSCOPE, .start = "{\"head\":", .text = "\"selfSize\":"},
    {"a timeline of Safari", VIA_SPEEDSCOPE, .start = "{", .text = "\"timeline-record-type-"},
    {"a trace of .NET", "`dotnet-trace convert --format speedscope FILE` writes a file that fold reads",
     .start = "Nettrace"},
    {"an execution trace of Go", CONVERT("go tool trace -pprof=sched FILE"), .start = "go 1.", .text = " trace"},
    {"a profile of Perl's NYTProf", CONVERT("nytprofcalls FILE"), .start = "NYTProf "},
    {"a call tree of VTune", CONVERT("inferno-collapse-vtune FILE"), .line = "Function Stack,"},
    {"a call tree of Visual Studio", CONVERT("inferno-collapse-vsprof FILE"), .start = "Level,Function Name,"},
    {INSTRUMENTS, .start = "Weight\tSelf Weight\t"},
    {INSTRUMENTS, .start = "Running Time\tSelf"},
    {INSTRUMENTS, .start = "Bytes Used\tCount\t"},
    {"a report of macOS's spindump", "give fold the report of `sample PID`",
     .start = "Date/Time:", .text = "\nSteps: "},
    {"a call graph of pmcstat", CONVERT("stackcollapse-pmc.pl FILE"), .start = "@ ", .text = " samples]"},
    {"a list of SystemTap's stacks", CONVERT("stackcollapse-stap.pl FILE"), .start = " 0x", .text = " [kernel]\n 0x"},
    {"a file compressed with xz", CONVERT("xz -dc FILE"),
     .start = "\xfd"
              "7zXZ"},
    {"a file compressed with bzip2", CONVERT("bzip2 -dc FILE"), .start = "BZh", .text = "1AY&SY"},
    {"a zip archive", CONVERT("unzip -p FILE MEMBER"), .start = "PK\x03\x04"},
};

static bool has_line(struct span prefix, struct span start)
{
    struct span line;
    for (size_t i = 0; i < FIRST_LINES && span_take_field(&prefix, '\n', &line); i++)
        if (span_starts_with(without_leading_blanks(line), start))
            return true;
    return false;
}

const struct foreign_format *foreign_format_of(struct span prefix)
{
    for (const struct foreign_format *format = formats; format < formats + COUNT_OF(formats); format++)
        if ((!format->start || span_starts_with(prefix, span_of(format->start))) &&
            (!format->line || has_line(prefix, span_of(format->line))) &&
            (!format->text || span_find(prefix, span_of(format->text))))
            return format;
    return NULL;
}
