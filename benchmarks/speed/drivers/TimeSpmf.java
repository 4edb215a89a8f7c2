import ca.pfv.spmf.algorithmmanager.AlgorithmManager;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Arrays;

/** Times one of SPMF's algorithms inside the JVM. peers.py describes the arguments and the output. */
public class TimeSpmf {
    public static void main(String[] arguments) throws Exception {
        PrintStream times = System.out;
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        var algorithm = AlgorithmManager.getInstance().getDescriptionOfAlgorithm(arguments[0]);
        String[] parameters = Arrays.copyOfRange(arguments, 4, arguments.length);
        double budget = Double.parseDouble(arguments[3]), seconds = 0;
        times.println("ready");
        for (int round = 0; round < 5 && seconds <= budget; round++) {
            long began = System.nanoTime();
            algorithm.runAlgorithm(parameters, arguments[1], arguments[2] + (round == 0 ? "" : ".again"));
            seconds = (System.nanoTime() - began) / 1e9;
            budget -= seconds;
            times.println(seconds);
        }
    }
}
