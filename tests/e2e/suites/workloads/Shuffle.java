import org.apache.spark.sql.SparkSession;

/** A Spark application whose executors have more to shuffle than fits their memory. */
public class Shuffle {
  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    String query = "SELECT count(DISTINCT sha2(string(id), 256)) FROM range(0, 4000000, 1, 2)";
    System.out.println(spark.sql(query).first().getLong(0));
    spark.stop();
  }
}
