// SPDX-License-Identifier: GPL-2.0-only
import java.io.StringReader;
import java.io.StringWriter;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;

public class Service {
	public static void main(String[] args) throws Exception {
		long end = System.nanoTime() + (long)(Double.parseDouble(args[0]) * 1e9);
		TransformerFactory factory = TransformerFactory.newInstance();
		while (System.nanoTime() < end) {
			String rows = IntStream.range(0, 200)
					      .mapToObj(i -> String.format("<row id='%d'>item</row>", i))
					      .collect(Collectors.joining("", "<rows>", "</rows>"));
			factory.newTransformer().transform(new StreamSource(new StringReader(rows)),
							   new StreamResult(new StringWriter()));
		}
	}
}
