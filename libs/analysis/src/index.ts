export { KubeAnalyst, type AnalystOptions } from './analyst';
export { Egress } from './egress';
export { TemplateLibrary, type Filed } from './library';
export { connectAws, type AwsOptions, type Credentials } from './aws';
export { sdkAgents } from './proxy/agents';
export { Proxies } from './proxy/proxies';
