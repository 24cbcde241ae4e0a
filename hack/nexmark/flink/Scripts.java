import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.formats.common.TimestampFormat;
import org.apache.flink.formats.json.JsonFormatOptions.MapNullKeyMode;
import org.apache.flink.formats.json.JsonRowDataSerializationSchema;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.ParameterTool;

/**
 * Runs SQL scripts one after another in one Flink cluster, which so stays warm. Each line of standard input is a
 * request, with tabs between its words, and gets a line of JSON in answer:
 *
 * <pre>
 * time SCRIPT EVENTS CHECKPOINTS   runs an INSERT, and answers with its cost
 * print SCRIPT FILE                runs a SELECT, and writes its changes to FILE as `weir run` prints them
 * </pre>
 */
public final class Scripts {
  private static final double TICKS_PER_SECOND = 100;

  private final Configuration config;
  private final MiniCluster cluster;

  public static void main(String[] args) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err); // Flink logs its errors there
    Scripts scripts = new Scripts(Main.settings(ParameterTool.fromArgs(args)));
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String request; (request = requests.readLine()) != null; ) {
      answers.println(scripts.answer(request.split("\t")));
    }
    System.exit(0);
  }

  private Scripts(Configuration config) throws Exception {
    this.config = config;
    for (String key : new String[] {"rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"}) {
      config.setString(key, "127.0.0.1");
    }
    config.setString("rest.bind-port", "0");
    // A busy machine must not fail a job.
    config.setString("heartbeat.timeout", "10min");
    config.setString("pekko.ask.timeout", "10min");
    config.setString("metrics.reporter.progress.factory.class", Progress.class.getName());
    cluster = new MiniCluster(new MiniClusterConfiguration.Builder().setConfiguration(config).build());
    cluster.start();
    config.setString("execution.target", "remote");
    config.setString("rest.port", String.valueOf(cluster.getRestAddress().get().getPort()));
  }

  private String answer(String[] request) {
    try {
      String script = Files.readString(Path.of(request[1]));
      return request[0].equals("time")
          ? time(script, Long.parseLong(request[2]), Integer.parseInt(request[3]))
          : print(script, Path.of(request[2]));
    } catch (Throwable e) {
      while (e.getCause() != null && e.getCause().getMessage() != null) e = e.getCause();
      return "{\"error\":\"" + e.toString().replaceAll("[\"\\\\\\p{Cntrl}]", " ") + "\"}";
    }
  }

  /** Returns as soon as the job of the script's last statement has been planned and submitted. */
  private static TableResult submit(String script, Configuration config) {
    TableEnvironment tables = TableEnvironment.create(config);
    TableResult result = null;
    for (String statement : script.strip().split(";(\n|$)")) result = tables.executeSql(statement);
    return result;
  }

  private String time(String script, long events, int wantedCheckpoints) throws Exception {
    Configuration settings = new Configuration(config);
    // Checkpoints come after equal shares of the events, and not by the clock. Flink adds one at the end.
    settings.setString("execution.checkpointing.interval", "1000d");
    int checkpoints = 1;
    System.gc();
    Progress.reset();
    JobID job = submit(script, settings).getJobClient().orElseThrow().getJobID();
    double cpuBefore = Main.cpuSeconds(), compilingBefore = compilingSeconds();
    long began = System.nanoTime();
    CompletableFuture<JobResult> end = cluster.requestJobResult(job);
    for (; !end.isDone(); Thread.sleep(50)) {
      boolean due = checkpoints < wantedCheckpoints && Progress.eventsRead() >= events * checkpoints / wantedCheckpoints;
      if (due && checkpoint(job)) checkpoints++;
    }
    double compiling = compilingSeconds() - compilingBefore, cpu = Main.cpuSeconds() - cpuBefore - compiling;
    end.get().toJobExecutionResult(Scripts.class.getClassLoader()); // throws if the job failed
    if (Progress.eventsRead() != events) throw new IllegalStateException("it read " + Progress.eventsRead() + " events");
    return String.format(Locale.ROOT, "{\"events_per_cpu_s\":%.0f,\"compiling_s\":%.2f,\"checkpoints\":%d,\"running\":%d}",
        events / cpu, compiling, checkpoints, System.nanoTime() - began);
  }

  /** Returns false if the job ends first. */
  private boolean checkpoint(JobID job) throws InterruptedException {
    try {
      cluster.triggerCheckpoint(job).get();
      return true;
    } catch (ExecutionException e) {
      return false;
    }
  }

  private static double compilingSeconds() throws IOException {
    long ticks = 0;
    for (java.io.File thread : new java.io.File("/proc/self/task").listFiles()) {
      String stat;
      try {
        stat = Files.readString(thread.toPath().resolve("stat"));
      } catch (IOException e) {
        continue; // the thread has ended, which no compiler thread does
      }
      if (!stat.contains(" CompilerThre)")) continue;
      String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
      ticks += Long.parseLong(fields[11]) + Long.parseLong(fields[12]); // utime and stime
    }
    return ticks / TICKS_PER_SECOND;
  }

  private String print(String script, Path file) throws Exception {
    Configuration settings = new Configuration(config);
    settings.removeKey("execution.checkpointing.interval"); // with it, rows would wait for checkpoints
    TableResult result = submit(script, settings);
    RowType type = (RowType) result.getResolvedSchema().toPhysicalRowDataType().getLogicalType();
    var json = new JsonRowDataSerializationSchema(type, TimestampFormat.SQL, MapNullKeyMode.FAIL, "", true, false);
    json.open(null);
    try (var out = Files.newBufferedWriter(file)) {
      for (var rows = ((TableResultInternal) result).collectInternal(); rows.hasNext(); ) {
        RowData row = rows.next();
        String fields = new String(json.serialize(row), StandardCharsets.UTF_8).substring(1);
        out.write("{\"_op\":\"" + row.getRowKind().shortString() + "\"," + fields + "\n");
      }
    }
    return "{}";
  }
}
