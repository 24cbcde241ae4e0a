import java.util.List;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** Tells how many events a job has read, from a counter that Flink keeps anyway. */
public final class Progress implements MetricReporterFactory, MetricReporter {
  private static final List<Counter> SOURCES = new CopyOnWriteArrayList<>();

  static void reset() { SOURCES.clear(); }

  static long eventsRead() { return SOURCES.stream().mapToLong(Counter::getCount).min().orElse(0); }

  @Override public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    String operator = group.getAllVariables().getOrDefault("<operator_name>", "");
    if (name.equals("numRecordsOut") && operator.startsWith("Source: events")) SOURCES.add((Counter) metric);
  }

  @Override public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

  @Override public MetricReporter createMetricReporter(Properties properties) { return this; }

  @Override public void open(MetricConfig config) {}

  @Override public void close() {}
}
