#!/usr/bin/env node
// Runs the binary in this platform's package, which npm installs as an optional dependency.

const { spawn } = require("node:child_process");

const platformPackage = `@git-lessons/${process.platform}-${process.arch}`;

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(`git-lessons: ${message}`);
  process.exit(2);
}

function findBinary() {
  const extension = process.platform === "win32" ? ".exe" : "";
  try {
    return require.resolve(`${platformPackage}/bin/git-lessons${extension}`);
  } catch {
    return fail(
      `${platformPackage}, which has the binary for this machine, is not installed.\n` +
        "hint: install again without --omit=optional. If there is no such package, build from source.",
    );
  }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot run ${binary}: ${error.message}`));

// A terminal sends Ctrl-C to the binary too, which may have cleaning up to do.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => child.kill("SIGTERM"));
process.on("SIGHUP", () => child.kill("SIGHUP"));
child.on("exit", (code, signal) => {
  process.exitCode = code ?? 2;
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
});
