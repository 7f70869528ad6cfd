// The functions of Node.js's path module that need no file system, for slash paths.
(function () {
  const trimmed = (p) => p.replace(/(.)\/+$/, "$1");
  const path = {
    sep: "/",
    isAbsolute: (p) => p.startsWith("/"),
    normalize(p) {
      const root = path.isAbsolute(p) ? "/" : "";
      const kept = [];
      for (const part of p.split("/")) {
        if (part === ".." && kept.length > 0 && kept[kept.length - 1] !== "..") kept.pop();
        else if (part !== "" && part !== "." && !(part === ".." && root)) kept.push(part);
      }
      return root + kept.join("/") || ".";
    },
    join: (...parts) => path.normalize(parts.filter((part) => part !== "").join("/")),
    resolve: (...parts) => parts.reduce((base, part) => (path.isAbsolute(part) ? path.normalize(part) : path.join(base, part)), "."),
    dirname(p) {
      const end = trimmed(p).lastIndexOf("/");
      return end < 0 ? "." : p.slice(0, end) || "/";
    },
    basename(p, ext) {
      const base = trimmed(p).split("/").pop();
      return ext && base !== ext && base.endsWith(ext) ? base.slice(0, -ext.length) : base;
    },
    extname(p) {
      const base = path.basename(p);
      return base.lastIndexOf(".") > 0 ? base.slice(base.lastIndexOf(".")) : "";
    },
    parse(p) {
      const ext = path.extname(p);
      const dir = p.includes("/") ? path.dirname(p) : "";
      return { root: path.isAbsolute(p) ? "/" : "", dir, base: path.basename(p), ext, name: path.basename(p, ext) };
    },
  };
  return (path.posix = path);
})();
