import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;

/** Cluster FOLDER HOST:PORT: a new HDFS of one NameNode and one DataNode, where anyone may write below /tmp. */
public class Cluster {
    public static void main(String[] args) throws Exception {
        Configuration conf = new HdfsConfiguration();
        conf.set("fs.defaultFS", "hdfs://" + args[1]);
        conf.set("hadoop.tmp.dir", new java.io.File(args[0]).getAbsolutePath());
        for (String server : new String[] {
            "namenode.http-address", "datanode.address", "datanode.http.address", "datanode.ipc.address"
        }) {
            conf.set("dfs." + server, "127.0.0.1:0");
        }
        conf.set("dfs.datanode.hostname", "127.0.0.1");
        conf.set("dfs.replication", "1");
        conf.set("dfs.blocksize", "1m"); // so that small files have several blocks
        conf.set("dfs.namenode.redundancy.considerLoad", "false");
        conf.set("dfs.namenode.edits.noeditlogchannelflush", "true");
        DefaultMetricsSystem.setMiniClusterMode(true); // both servers are in this process

        NameNode.format(conf);
        NameNode nameNode = NameNode.createNameNode(new String[0], conf);
        DataNode.createDataNode(new String[0], conf);
        DistributedFileSystem files = (DistributedFileSystem) FileSystem.get(conf);
        while (files.getDataNodeStats().length == 0) {
            Thread.sleep(50);
        }
        FileSystem.mkdirs(files, new Path("/tmp"), new FsPermission((short) 0777));
        System.out.println("ready for tests");
        nameNode.join();
    }
}
