import type { RunStatus, SluiceClient, TrainReply } from '@sluice/client';
import { parseRolloutId } from '@sluice/domain';
import type { Command } from 'commander';
import { outputOption } from '../options';
import { poll } from '../polling';
import { connect, refuseEmptyFlags, wholeNumber, withServer, type ChangeFlags } from '../remote';
import { print, printData, printList, printReply } from '../terminal';
import { deadlineAfter } from '../times';
import { runView, stagesView, trainHistoryView, trainsView } from '../train-views';

interface TrainFlags extends ChangeFlags {
  readonly run?: number;
  readonly wait?: boolean;
  readonly timeout?: string;
  readonly at?: string;
  readonly hold?: boolean;
}

type StageFlags = TrainFlags & { run: number; stage: string; gate?: string; approvals?: boolean };

/** As for one rollout. */
const EXIT_CODES: Partial<Record<RunStatus['phase'], number>> = {
  Promoted: 0,
  Failed: 3,
  Aborted: 3,
  Superseded: 4,
};

export function registerTrain(program: Command): void {
  const train = program.command('train').description('release several rollouts in order');
  registerReads(train);
  registerRuns(train);
  registerWaysOn(train);
}

function registerReads(train: Command): void {
  const list = readVerb(train, 'list', 'list the trains, with their newest runs').action(
    async () => {
      const flags = list.optsWithGlobals<TrainFlags>();
      return printList(flags, await connect(flags).trains(), trainsView, 'There are no trains.');
    },
  );

  onTrain<TrainFlags>(
    waiting(readVerb(train, 'status', "show a run's stages and members"))
      .option('--run <number>', 'which (default: the newest)', wholeNumber)
      .option('--at <moment>', 'as it was at a version of the history, or at a time'),
    async (name, flags) => {
      if (flags.wait && flags.at) throw new Error('give --wait or --at, not both');
      const [client, deadline] = [connect(flags), await deadlineOf(flags)];
      const found = flags.run === undefined ? await client.train(name) : undefined;
      const number = flags.run ?? found?.runs[0]?.number;
      if (number === undefined) {
        if (flags.wait || !found) throw new Error(`the train ${name} has not run yet`);
        return printReply(flags, found, ...stagesView(found), '', 'It has not run yet.');
      }
      if (flags.wait) return awaitRun(name, number, flags, deadline);
      const run = await client.run(name, number, flags.at);
      return printReply(flags, run, ...runView(name, run));
    },
  );

  onTrain<TrainFlags>(
    readVerb(train, 'history', "show a train's events").option(
      '--run <number>',
      'only those of this run',
      wholeNumber,
    ),
    async (name, flags) => {
      const entries = [];
      for await (const entry of connect(flags).trainHistory(name, flags.run)) entries.push(entry);
      return printList(flags, entries, trainHistoryView, 'There are no such events.');
    },
  );
}

function registerRuns(train: Command): void {
  const run = waiting(writeVerb(train, 'run', 'take a set of images through the stages'))
    .argument('<name>')
    .argument('<images...>')
    .action(async (name: string, images: string[]) => {
      const flags = run.optsWithGlobals<TrainFlags>();
      const deadline = await deadlineOf(flags);
      const reply = await connect(flags).runTrain(name, { images, reason: flags.reason }, flags);
      return follow(reply, flags, deadline);
    });

  onTrain<TrainFlags>(
    waiting(writeVerb(train, 'abort', 'stop a run, as if a member had failed'))
      .option('--run <number>', 'which, if several are under way', wholeNumber)
      .option('--hold', 'leave what it has promoted as it is'),
    async (name, flags) => {
      const [client, deadline] = [connect(flags), await deadlineOf(flags)];
      const number = flags.run ?? (await onlyRunUnderWay(client, name));
      const { hold, reason } = flags;
      const reply = await client.commandRun(name, number, 'abort', { hold, reason }, flags);
      await follow(reply, flags, deadline);
      // That it has ended is what was asked for.
      process.exitCode = 0;
    },
  );

  onTrain<TrainFlags>(
    writeVerb(train, 'remove', 'remove a train; its rollouts and its history stay'),
    async (name, flags) =>
      report(await connect(flags).removeTrain(name, { reason: flags.reason }, flags), flags),
  );
}

function registerWaysOn(train: Command): void {
  onTrain<TrainFlags & { run: number; member: string }>(
    writeVerb(
      train,
      'skip',
      "have a run that is stopping go on without one member's drain; needs --reason",
    )
      .requiredOption('--run <number>', 'the run that is stopping', wholeNumber)
      .requiredOption('--member <rollout>', 'such as eu:shop/web'),
    async (name, { run, member, reason, ...flags }) => {
      if (!reason?.trim()) throw new Error('skip needs --reason');
      const body = { ...parseRolloutId(member), reason };
      return report(await connect(flags).commandRun(name, run, 'skip', body, flags), flags);
    },
  );

  const atStage = (name: string, description: string): Command =>
    writeVerb(train, name, description)
      .requiredOption('--run <number>', 'the run that is held', wholeNumber)
      .requiredOption('--stage <name>', 'the stage that it is held at');

  onTrain<StageFlags>(
    atStage('approve', 'approve a stage').option(
      '--gate <name>',
      'if several gates wait for approvals',
    ),
    async (name, { run, stage, gate, ...flags }) => {
      const body = { stage, gate, reason: flags.reason };
      return report(await connect(flags).commandRun(name, run, 'approve', body, flags), flags);
    },
  );

  onTrain<StageFlags>(
    atStage('override', 'let a run past the gates of a stage; needs --reason').option(
      '--approvals',
      'past its approvals too; for an admin',
    ),
    async (name, { run, stage, approvals, reason, ...flags }) => {
      if (!reason?.trim()) throw new Error('override needs --reason');
      const body = { stage, approvals, reason };
      return report(await connect(flags).commandRun(name, run, 'override', body, flags), flags);
    },
  );
}

/** A train is in no namespace and no cluster, so it takes neither flag. */
function readVerb(train: Command, name: string, description: string): Command {
  return withServer(train.command(name).description(description))
    .addOption(outputOption())
    .hook('preAction', refuseEmptyFlags);
}

function writeVerb(train: Command, name: string, description: string): Command {
  return readVerb(train, name, description)
    .option('--reason <text>', 'why, for the history')
    .option('--idempotency-key <key>', 'a repeat with the same key does nothing new');
}

function waiting(verb: Command): Command {
  return verb
    .option('--wait', 'until the run has ended')
    .option('-t, --timeout <duration>', 'stop waiting after this long, with exit 1');
}

function onTrain<Flags extends TrainFlags>(
  verb: Command,
  action: (name: string, flags: Flags) => Promise<void>,
): void {
  verb.argument('<name>').action((name: string) => action(name, verb.optsWithGlobals<Flags>()));
}

function deadlineOf({ wait, timeout }: TrainFlags): Promise<number> {
  if (timeout !== undefined && !wait) throw new Error('--timeout needs --wait');
  return deadlineAfter(timeout);
}

async function onlyRunUnderWay(client: SluiceClient, name: string): Promise<number> {
  const numbers = (await client.train(name)).runs
    .filter(({ endedAt }) => !endedAt)
    .map(({ number }) => number);
  const [only, ...others] = numbers;
  if (only === undefined) throw new Error(`no run of the train ${name} is under way`);
  if (others.length > 0) throw new Error(`name one of the runs ${numbers.join(', ')} with --run`);
  return only;
}

function report(reply: TrainReply, flags: TrainFlags): Promise<void> {
  const unchanged = reply.result === 'unchanged' ? ' unchanged' : '';
  return printReply(flags, reply, `train '${reply.name}'${unchanged}: ${reply.message}`);
}

async function follow(reply: TrainReply, flags: TrainFlags, deadline: number): Promise<void> {
  if (!(flags.wait && flags.output)) await report(reply, flags);
  if (flags.wait && reply.run) await awaitRun(reply.name, reply.run, flags, deadline);
}

async function awaitRun(
  name: string,
  number: number,
  flags: TrainFlags,
  deadline: number,
): Promise<void> {
  let shown = '';
  for await (const run of poll(flags, deadline, (client) => client.run(name, number))) {
    const line = `${run.phase} - ${run.message}`;
    if (line !== shown && !flags.output) print(line);
    shown = line;
    const code = EXIT_CODES[run.phase];
    if (code === undefined) continue;
    if (flags.output) await printData(run, flags.output);
    process.exitCode = code;
    return;
  }
  throw new Error(`run ${number} has not ended yet, and goes on without this command`);
}
