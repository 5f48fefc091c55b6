require("node:http")
  .createServer((_, response) => response.end("Hello from an image volume\n"))
  .listen(process.env.PORT || 80);
