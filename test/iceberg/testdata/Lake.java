import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.temporal.Temporal;
import java.util.*;
import org.apache.iceberg.*;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.*;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.expressions.*;
import org.apache.iceberg.io.*;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.apache.iceberg.util.ByteBuffers;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/**
 * Apache's REST catalog, and under /lake/ Apache's reader and table maintenance.
 * The arguments are a folder, and then the catalog's properties as key=value. It prints its port, and ends with its input.
 */
public class Lake extends HttpServlet {
  static final JdbcCatalog catalog = new JdbcCatalog(DiskOrS3::new, null, true);

  public static void main(String[] args) throws Exception {
    var properties = new HashMap<>(Map.of(
        "uri", "jdbc:sqlite:" + args[0] + "/catalog.db?synchronous=off", "clients", "1", "jdbc.schema-version", "V1",
        "warehouse", "file:" + args[0] + "/warehouse"));
    for (String property : Arrays.asList(args).subList(1, args.length)) {
      properties.put(property.split("=")[0], property.split("=", 2)[1]);
    }
    catalog.initialize("lake", properties);

    var routes = new ServletContextHandler();
    routes.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
    routes.addServlet(new ServletHolder(new Lake()), "/lake/*");
    routes.getServletHandler().setDecodeAmbiguousURIs(true);
    var server = new Server(new InetSocketAddress("127.0.0.1", 0));
    var connector = (ServerConnector) server.getConnectors()[0];
    // A namespace's levels have a control character between them.
    connector.getConnectionFactory(org.eclipse.jetty.server.HttpConnectionFactory.class).getHttpConfiguration()
        .setUriCompliance(org.eclipse.jetty.http.UriCompliance.UNSAFE);
    server.setHandler(routes);
    server.start();
    System.out.println(connector.getLocalPort());
    System.in.readAllBytes();
    System.exit(0);
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
    try {
      new ObjectMapper().writeValue(response.getOutputStream(), act(request));
    } catch (RuntimeException e) {
      response.setStatus(500);
      e.printStackTrace(new java.io.PrintStream(response.getOutputStream()));
    }
  }

  static Object act(HttpServletRequest request) throws IOException {
    Table table = catalog.loadTable(TableIdentifier.parse(request.getParameter("table")));
    String argument = request.getParameter("argument");
    Object answer = null;
    switch (request.getPathInfo()) {
      case "/rows" -> answer = plain(rows(table, argument));
      case "/audit" -> answer = audit(table);
      case "/compact" -> compact(table);
      case "/expire" -> table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
      case "/append" -> table.newAppend().appendFile(write(table, List.of(withID(table, argument)))).commit();
      case "/bucket" -> table.updateSpec().addField(Expressions.bucket(argument, 3)).commit();
      default -> throw new IllegalArgumentException(request.getPathInfo());
    }
    return answer;
  }

  /** Reads a snapshot, or the current one. */
  static List<Record> rows(Table table, String snapshot) throws IOException {
    var scan = IcebergGenerics.read(table);
    return all(snapshot.isEmpty() ? scan : scan.useSnapshot(Long.parseLong(snapshot)));
  }

  static List<Record> all(IcebergGenerics.ScanBuilder scan) throws IOException {
    var rows = new ArrayList<Record>();
    try (var records = scan.build()) {
      records.forEach(rows::add);
    }
    return rows;
  }

  /** Lists where a data file's partition or statistics are not what Apache's code makes of its content. */
  static List<String> audit(Table table) throws IOException {
    var faults = new ArrayList<String>();
    try (var tasks = table.newScan().includeColumnStats().planFiles()) {
      for (FileScanTask task : tasks) {
        DataFile file = task.file();
        InputFile input = table.io().newInputFile(file.location());
        Metrics want = ParquetUtil.fileMetrics(input, MetricsConfig.forTable(table));
        compare(faults, "length", file.fileSizeInBytes(), input.getLength());
        compare(faults, "records", file.recordCount(), want.recordCount());
        for (int id : want.lowerBounds().keySet()) {
          String name = table.schema().findColumnName(id);
          var type = table.schema().findType(id);
          // Weir gives UUIDs no bounds, and Parquet's footer has -0 as the lower bound of a 0.
          Object lower = org.apache.iceberg.types.Conversions.fromByteBuffer(type, want.lowerBounds().get(id));
          if (!(lower instanceof UUID) && !List.of(-0f, -0d).contains(lower)) {
            compare(faults, "lower bound of " + name, file.lowerBounds().get(id), want.lowerBounds().get(id));
            compare(faults, "upper bound of " + name, file.upperBounds().get(id), want.upperBounds().get(id));
          }
          compare(faults, "nulls of " + name, file.nullValueCounts().get(id), want.nullValueCounts().get(id));
          compare(faults, "values of " + name, file.valueCounts().get(id), want.valueCounts().get(id));
        }
        try (CloseableIterable<Record> rows = Parquet.read(input).project(table.schema()).createReaderFunc(
            type -> org.apache.iceberg.data.parquet.GenericParquetReaders.buildReader(table.schema(), type)).build()) {
          for (Record row : rows) {
            compare(faults, "partition", task.spec().partitionToPath(file.partition()),
                task.spec().partitionToPath(partitionOf(table, task.spec(), row)));
          }
        }
      }
    }
    // A search goes by the bounds in the manifest list too.
    for (Record row : rows(table, "")) {
      for (var column : table.schema().columns()) {
        Object value = new InternalRecordWrapper(table.schema().asStruct()).wrap(row)
            .get(table.schema().columns().indexOf(column), Object.class);
        boolean isNaN = value instanceof Number n && Double.isNaN(n.doubleValue());
        if (column.type().isNestedType() || value instanceof UUID) {
          continue; // Java orders UUIDs with a sign, against the specification.
        }
        var filter = value == null ? Expressions.isNull(column.name())
            : isNaN ? Expressions.isNaN(column.name()) : Expressions.equal(column.name(), value);
        try (var found = table.newScan().filter(filter).planFiles()) {
          compare(faults, "a file for " + filter, found.iterator().hasNext(), true);
        }
      }
    }
    return faults;
  }

  static void compare(List<String> faults, String what, Object got, Object want) {
    if (!Objects.equals(got, want)) {
      faults.add(what + " is " + plain(got) + ", want " + plain(want));
    }
  }

  static PartitionKey partitionOf(Table table, PartitionSpec spec, Record row) {
    var key = new PartitionKey(spec, table.schema());
    key.partition(new InternalRecordWrapper(table.schema().asStruct()).wrap(row));
    return key;
  }

  static Record withID(Table table, String id) {
    return GenericRecord.create(table.schema()).copy("id", Long.parseLong(id));
  }

  /** Writes rows of one partition. */
  static DataFile write(Table table, List<Record> rows) throws IOException {
    var output = table.io().newOutputFile(table.location() + "/data/" + UUID.randomUUID() + ".parquet");
    DataWriter<Record> writer = Parquet.writeData(output).forTable(table).createWriterFunc(GenericParquetWriter::create)
        .withPartition(partitionOf(table, table.spec(), rows.get(0))).build();
    try (writer) {
      rows.forEach(writer::write);
    }
    return writer.toDataFile();
  }

  /** Rewrites all data into a file for each partition, as Spark's rewrite_data_files does. */
  static void compact(Table table) throws IOException {
    Snapshot start = table.currentSnapshot();
    var rewrite = table.newRewrite().validateFromSnapshot(start.snapshotId()).dataSequenceNumber(start.sequenceNumber());
    try (var tasks = table.newScan().useSnapshot(start.snapshotId()).planFiles()) {
      tasks.forEach(task -> rewrite.deleteFile(task.file()));
    }
    var partitions = new HashMap<String, List<Record>>();
    for (Record row : rows(table, "" + start.snapshotId())) {
      partitions.computeIfAbsent(partitionOf(table, table.spec(), row).toPath(), path -> new ArrayList<>()).add(row);
    }
    for (List<Record> rows : partitions.values()) {
      rewrite.addFile(write(table, rows));
    }
    rewrite.commit();
  }

  /** Returns a value as JSON can have it. */
  static Object plain(Object value) {
    if (value instanceof Record record) {
      var fields = new TreeMap<String, Object>();
      record.struct().fields().forEach(field -> fields.put(field.name(), plain(record.getField(field.name()))));
      return fields;
    } else if (value instanceof Map<?, ?> map) {
      var entries = new TreeMap<String, Object>();
      map.forEach((key, entry) -> entries.put("" + plain(key), plain(entry)));
      return entries;
    } else if (value instanceof List<?> list) {
      return list.stream().map(Lake::plain).toList();
    } else if (value instanceof ByteBuffer bytes) {
      return plain(ByteBuffers.toByteArray(bytes));
    } else if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    } else if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    }
    return value instanceof Temporal || value instanceof UUID ? value.toString() : value;
  }

  /** Hadoop's local files would start a process for each write. */
  public static class DiskOrS3 implements FileIO {
    final S3FileIO s3 = new S3FileIO();

    DiskOrS3(Map<String, String> properties) {
      s3.initialize(properties);
    }

    @Override
    public InputFile newInputFile(String path) {
      return path.startsWith("s3:") ? s3.newInputFile(path) : newOutputFile(path).toInputFile();
    }

    @Override
    public OutputFile newOutputFile(String path) {
      return path.startsWith("s3:") ? s3.newOutputFile(path) : org.apache.iceberg.Files.localOutput(onDisk(path));
    }

    @Override
    public void deleteFile(String path) {
      if (path.startsWith("s3:")) {
        s3.deleteFile(path);
      } else {
        onDisk(path).delete();
      }
    }

    static File onDisk(String path) {
      return new File(path.replaceFirst("^file:", ""));
    }
  }
}
