import type * as objects from './objects';

const kind = (apiVersion: string, plural: string, namespaced = true): KindInfo => ({
  apiVersion,
  plural,
  namespaced,
});

export interface KindInfo {
  readonly apiVersion: string;
  /** Asked for where the cluster does not serve `apiVersion`. The two have the same fields. */
  readonly formerApiVersion?: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

/** TLSRoute came to v1 in Gateway API 1.5, and TCPRoute in 1.6, whose standard channel serves nothing else. */
const onceAlpha = (plural: string): KindInfo => ({
  ...kind('gateway.networking.k8s.io/v1', plural),
  formerApiVersion: 'gateway.networking.k8s.io/v1alpha2',
});

export const KINDS = {
  Namespace: kind('v1', 'namespaces', false),
  ConfigMap: kind('v1', 'configmaps'),
  Event: kind('v1', 'events'),
  Node: kind('v1', 'nodes', false),
  Pod: kind('v1', 'pods'),
  PodTemplate: kind('v1', 'podtemplates'),
  ResourceQuota: kind('v1', 'resourcequotas'),
  Secret: kind('v1', 'secrets'),
  Service: kind('v1', 'services'),
  Deployment: kind('apps/v1', 'deployments'),
  ReplicaSet: kind('apps/v1', 'replicasets'),
  HorizontalPodAutoscaler: kind('autoscaling/v2', 'horizontalpodautoscalers'),
  Job: kind('batch/v1', 'jobs'),
  PodDisruptionBudget: kind('policy/v1', 'poddisruptionbudgets'),
  EndpointSlice: kind('discovery.k8s.io/v1', 'endpointslices'),
  Ingress: kind('networking.k8s.io/v1', 'ingresses'),
  IngressClass: kind('networking.k8s.io/v1', 'ingressclasses', false),
  AutoModeTargetGroupBinding: kind('eks.amazonaws.com/v1', 'targetgroupbindings'),
  TargetGroupBinding: kind('elbv2.k8s.aws/v1beta1', 'targetgroupbindings'),
  ListenerRuleConfiguration: kind('gateway.k8s.aws/v1beta1', 'listenerruleconfigurations'),
  VirtualService: kind('networking.istio.io/v1beta1', 'virtualservices'),
  DestinationRule: kind('networking.istio.io/v1beta1', 'destinationrules'),
  HTTPRoute: kind('gateway.networking.k8s.io/v1', 'httproutes'),
  GRPCRoute: kind('gateway.networking.k8s.io/v1', 'grpcroutes'),
  TCPRoute: onceAlpha('tcproutes'),
  TLSRoute: onceAlpha('tlsroutes'),
  ReferenceGrant: kind('gateway.networking.k8s.io/v1beta1', 'referencegrants'),
  BackendTLSPolicy: {
    ...kind('gateway.networking.k8s.io/v1', 'backendtlspolicies'),
    formerApiVersion: 'gateway.networking.k8s.io/v1alpha3',
  },
  Gateway: kind('gateway.networking.k8s.io/v1', 'gateways'),
  GatewayClass: kind('gateway.networking.k8s.io/v1', 'gatewayclasses', false),
  TraefikService: kind('traefik.io/v1alpha1', 'traefikservices'),
  IngressRoute: kind('traefik.io/v1alpha1', 'ingressroutes'),
  IngressRouteTCP: kind('traefik.io/v1alpha1', 'ingressroutetcps'),
  IngressRouteUDP: kind('traefik.io/v1alpha1', 'ingressrouteudps'),
  Route: kind('route.openshift.io/v1', 'routes'),
  ApisixRoute: kind('apisix.apache.org/v2', 'apisixroutes'),
  Mapping: kind('getambassador.io/v3alpha1', 'mappings'),
  TCPMapping: kind('getambassador.io/v3alpha1', 'tcpmappings'),
  Rollout: kind('argoproj.io/v1alpha1', 'rollouts'),
  AnalysisRun: kind('argoproj.io/v1alpha1', 'analysisruns'),
  Experiment: kind('argoproj.io/v1alpha1', 'experiments'),
  AnalysisTemplate: kind('argoproj.io/v1alpha1', 'analysistemplates'),
  ClusterAnalysisTemplate: kind('argoproj.io/v1alpha1', 'clusteranalysistemplates', false),
} as const;

export type KindName = keyof typeof KINDS;

export type ObjectOf<K extends KindName> = K extends keyof objects.Typed
  ? objects.Typed[K]
  : objects.KubeObject;
