export { KubeAnalyst, type AnalystOptions } from './analyst';
export { Egress, RequestFailed, type Reply, type Request, type Send } from './egress';
export { TemplateLibrary, type Filed } from './library';
export { connectAws, type Aws, type AwsOptions } from './providers/aws';
export { sdkAgents } from './proxy/agents';
export { Proxies } from './proxy/proxies';
