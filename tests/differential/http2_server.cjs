// Node's HTTP/2 server. It reads its settings from its input, and prints its port.
const http2 = require("node:http2");

const { key, cert, page, http1 } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const HTML = { "content-type": "text/html" };

const server = http2.createSecureServer({ key, cert, allowHTTP1: !!http1 }, (request, response) => {
  if (request.httpVersionMajor === 1) {
    return http1 === "hang up" ? request.socket.destroy() : response.writeHead(http1).end();
  }
  switch (request.url) {
    case "/":
      return response.writeHead(200, { ...HTML, "content-length": page.length }).end(page);
    case "/streamed":
      response.writeEarlyHints({ link: "</a.css>; rel=preload; as=style" });
      response.writeHead(200, HTML).write(page);
      response.addTrailers({ "x-sum": "1" });
      return response.end(`<!--${"x".repeat(Number(request.headers["x-bytes"] ?? 300000))}-->`);
    case "/longer":
      return response.writeHead(200, { ...HTML, "content-length": 30 }).end(page);
    case "/shorter":
      return response.writeHead(200, { ...HTML, "content-length": 999 }).end(page);
    case "/moved":
      return response.writeHead(302, { location: "/members", "set-cookie": ["a=1", "b=2"] }).end();
    case "/members":
      return response.writeHead(200, HTML).end(request.headers.cookie === "a=1; b=2" ? page : "Who?");
    case "/last":
      request.stream.session.close();
      return setImmediate(() => response.writeHead(200, HTML).end(page));
    case "/broken":
      return response.writeHead(200, HTML).write(page, () => request.stream.destroy(new Error()));
    case "/echo":
      return request.pipe(response);
    default:
      return response.writeHead(404).end();
  }
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
