// Runs the `sluice` command from a checkout.
import './prepare.mjs';

// npm moves to the package's folder; the user's relative paths mean the one they were in.
if (process.env.npm_lifecycle_script?.includes('tools/sluice.mjs')) {
  process.chdir(process.env.INIT_CWD ?? '.');
}
await import('../dist/cli.js');
