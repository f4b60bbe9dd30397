/** SQL for a text that changes when Postgres restarts or fails over, and with a dump or a copy. */
export const INCARNATION = `concat_ws('/',
  extract(epoch FROM pg_postmaster_start_time()), pg_relation_filepath('sluice.streams'))`;
