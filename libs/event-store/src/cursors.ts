/** How far each reader of the feed has come. A lease spares workers from repeating each other. */
export interface Cursors {
  /** The position, if nobody else holds it. A new cursor begins at the log's end. */
  claim(name: string, holder: string, leaseMs: number): Promise<number | undefined>;
  /** False if the lease has gone to another holder. */
  advance(name: string, holder: string, position: number): Promise<boolean>;
}
