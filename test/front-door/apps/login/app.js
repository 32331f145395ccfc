// An Express app that knows nothing of where it runs.
const cors = require("cors");
const express = require("express");
const session = require("express-session");

const app = express();
app.use(express.urlencoded(), session({ secret: "not a secret", resave: false, saveUninitialized: false }));

app.get("/", (request, response) => {
  if (!request.session.user) return response.redirect("/login");
  response.cookie("__Host-seen", "yes", { secure: true });
  response.send(`<h1>Hello, ${request.session.user}</h1><p></p><script>
    localStorage.visits = Number(localStorage.visits ?? 0) + 1;
    document.querySelector("p").textContent = "Visit " + localStorage.visits;
  </script>`);
});
app.get("/login", (_, response) =>
  response.send('<form method="post" action="/login"><input name="user"><button>Log in</button></form>'),
);
app.post("/login", (request, response) => {
  request.session.user = request.body.user.replace(/\W/g, "");
  response.redirect(303, "/");
});
app.get("/cookies", (request, response) => response.json(request.headers.cookie ?? ""));
app.use("/api", cors({ exposedHeaders: "x-total" }), express.json(), (request, response) =>
  response.set("x-total", "7").json([request.method, request.body]),
);

app.listen(process.env.PORT);
