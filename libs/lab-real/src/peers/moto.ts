import { LabProcess } from '../cluster/processes';
import { NO_REAL_AWS } from '../cluster/sluice-server';
import type { Defer } from '../cluster/teardown';
import { answersOk, nextPort } from './peer';

export interface Moto {
  readonly url: string;
  readonly vpc: string;
  readonly certificate: string;
}

/** moto tells its services apart by the signature's scope, and checks no more of it. */
const signedFor = (service: string): Record<string, string> => ({
  authorization: `AWS4-HMAC-SHA256 Credential=lab/20260101/${NO_REAL_AWS.AWS_REGION}/${service}/aws4_request, SignedHeaders=host, Signature=0`,
});

/** moto on loopback, with the default VPC and a certificate for HTTPS listeners. */
export async function startMoto(program: string, defer: Defer): Promise<Moto> {
  const port = nextPort();
  const url = `http://127.0.0.1:${port}`;
  const env = {
    ...NO_REAL_AWS,
    MOTO_ACM_VALIDATION_WAIT: '0',
    MOTO_EC2_LOAD_DEFAULT_AMIS: 'false',
  };
  const moto = new LabProcess('moto', program, ['-H', '127.0.0.1', '-p', String(port)], { env });
  defer(() => moto.stop());
  await moto.ready(() => answersOk(`${url}/moto-api/`));
  const ask = async (request: RequestInit, answer: RegExp): Promise<[string, ...string[]]> => {
    const reply = await (await fetch(url, { method: 'POST', ...request })).text();
    const [first, ...others] = reply.match(answer) ?? [];
    if (!first) throw new Error(`moto has answered ${reply}`);
    return [first, ...others];
  };
  const ec2 = (Action: string, fields: Record<string, string> = {}): RequestInit => ({
    headers: signedFor('ec2'),
    body: new URLSearchParams({ Action, Version: '2016-11-15', ...fields }),
  });
  const [vpc] = await ask(ec2('DescribeVpcs'), /vpc-[0-9a-f]+(?=<\/vpcId>)/);
  // The controller finds its subnets by this tag.
  const tag = { 'Tag.1.Key': 'kubernetes.io/role/elb', 'Tag.1.Value': '1' };
  for (const subnet of await ask(ec2('DescribeSubnets'), /subnet-[0-9a-f]+(?=<\/subnetId>)/g))
    await ask(ec2('CreateTags', { 'ResourceId.1': subnet, ...tag }), /CreateTagsResponse/);
  const acm = {
    'x-amz-target': 'CertificateManager.RequestCertificate',
    'content-type': 'application/x-amz-json-1.1',
  };
  const [certificate] = await ask(
    {
      headers: { ...signedFor('acm'), ...acm },
      body: JSON.stringify({ DomainName: 'lab.example' }),
    },
    /arn:[^"]+/,
  );
  return { url, vpc, certificate };
}
