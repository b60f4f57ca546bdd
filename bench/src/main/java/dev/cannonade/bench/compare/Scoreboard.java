package dev.cannonade.bench.compare;

import dev.cannonade.core.settings.Spelling;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/// The results of a comparison, as a table and as a plot.
///
/// @param ceiling the rate of the dense product, in GFLOP/s
record Scoreboard(double ceiling, Map<Field.Group, List<Contest.Result>> groups) {
    private static final int ROW = 22;
    private static final int TOP = 40;
    private static final int LABELS = 180;
    private static final int BARS = 260;
    private static final int PANEL = BARS + 130;

    String markdown() {
        StringBuilder text = new StringBuilder(Spelling.format("The dense product reaches %.1f GFLOP/s.\n", ceiling));
        groups.forEach((group, results) -> {
            text.append(Spelling.format(
                    "\n| %s | GFLOP/s | share | peer | its GFLOP/s | ratio | range |\n|---|---|---|---|---|---|---|\n",
                    Spelling.choice(group)));
            results.forEach(result -> text.append(row(result)).append('\n'));
            text.append(Spelling.format(
                    "| geometric mean | | | | | %.2f | |\n",
                    Math.exp(results.stream()
                            .mapToDouble(result -> Math.log(result.ratio()))
                            .average()
                            .orElseThrow())));
        });
        return text.toString();
    }

    String row(Contest.Result result) {
        return Spelling.format(
                "| %s | %.1f | %.1f%% | %s | %.1f | %.2f | %.2f to %.2f |",
                result.title(),
                result.gflops(),
                100 * result.gflops() / ceiling,
                result.peer(),
                result.peerGflops(),
                result.ratio(),
                result.lowest(),
                result.highest());
    }

    /// Two columns of bars: the ratio to the peer, and the share of the ceiling. A line marks 1 in each.
    String svg() {
        List<Contest.Result> results =
                groups.values().stream().flatMap(List::stream).toList();
        int height = TOP + ROW * results.size() + 10;
        StringBuilder svg = new StringBuilder(Spelling.format(
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" font-size=\"12\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                LABELS + 2 * PANEL, height));
        for (int row = 0; row < results.size(); row++) {
            svg.append(text(8, TOP + ROW * row + 14, results.get(row).title()));
        }
        svg.append(bars(
                LABELS,
                "ratio to the peer",
                results,
                Contest.Result::ratio,
                result -> Spelling.format("%.2f %s", result.ratio(), result.peer())));
        svg.append(bars(
                LABELS + PANEL,
                "share of the dense product's rate",
                results,
                result -> result.gflops() / ceiling,
                result -> Spelling.format("%.1f%%", 100 * result.gflops() / ceiling)));
        return svg.append("</svg>\n").toString();
    }

    private static String bars(
            int left,
            String heading,
            List<Contest.Result> results,
            ToDoubleFunction<Contest.Result> value,
            Function<Contest.Result, String> label) {
        double unit = BARS / results.stream().mapToDouble(value).reduce(1, Math::max);
        StringBuilder svg = new StringBuilder(text(left, TOP - 16, heading));
        for (int row = 0; row < results.size(); row++) {
            svg.append(Spelling.format(
                    "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"16\" fill=\"#6aa2d8\"/>\n",
                    left, TOP + ROW * row + 2, unit * value.applyAsDouble(results.get(row))));
            svg.append(text(left + BARS + 8, TOP + ROW * row + 14, label.apply(results.get(row))));
        }
        return svg.append(Spelling.format(
                        "<path d=\"M%.1f %dv%d\" stroke=\"black\"/>\n", left + unit, TOP - 4, ROW * results.size() + 6))
                .toString();
    }

    private static String text(int x, int y, String words) {
        return Spelling.format("<text x=\"%d\" y=\"%d\">%s</text>\n", x, y, words);
    }
}
