// SPDX-License-Identifier: GPL-2.0-only
// java Server SECONDS: the JDK's HTTP server on loopback, which writes its port to the file "port".
import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

public class Server {
	public static void main(String[] args) throws Exception {
		System.setProperty("sun.net.httpserver.nodelay", "true");
		HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

		server.createContext("/", exchange -> {
			byte[] body = IntStream.range(0, 50).mapToObj(id -> String.format("{\"id\":%d}", id))
				.collect(Collectors.joining(",", "[", "]")).getBytes();
			exchange.sendResponseHeaders(200, body.length);
			exchange.getResponseBody().write(body);
			exchange.close();
		});
		server.start();
		Files.writeString(Path.of("port"), "" + server.getAddress().getPort());
		Thread.sleep(1000 * Long.parseLong(args[0]));
		System.exit(0);
	}
}
