package kinds

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Catalogue is every kind that offhours knows by name. The watches, the commands, the chart's RBAC and the admission
// policy all follow from it. Run `make manifests` after a change.
var Catalogue = []*Kind{Deployments, StatefulSets, CronJobs, HPAs, ScaledObjects, Rollouts, Namespaces}

// The entries of the Catalogue.
var (
	Deployments = define(Kind{
		GVK: appsv1.SchemeGroupVersion.WithKind("Deployment"), ShortNames: []string{"deploy"},
		Role: Workload, Source: BuiltIn, InheritsByDefault: true,
		Field: pointer("/spec/replicas"),
	})

	StatefulSets = define(Kind{
		GVK: appsv1.SchemeGroupVersion.WithKind("StatefulSet"), ShortNames: []string{"sts"},
		Role: Workload, Source: BuiltIn, InheritsByDefault: true,
		Field: pointer("/spec/replicas"),
	})

	// A CronJob does not inherit a schedule by default, because night jobs are often meant to run at night.
	CronJobs = define(Kind{
		GVK: batchv1.SchemeGroupVersion.WithKind("CronJob"), ShortNames: []string{"cj"},
		Role: Workload, Source: BuiltIn,
		Field:  pointer("/spec/suspend"),
		Switch: &Switch{On: `false`, Off: `true`, OnWord: "active", OffWord: "suspended"},
	})

	HPAs = define(Kind{
		GVK: autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"), ShortNames: []string{"hpa"},
		Role: Autoscaler, Source: BuiltIn,
		Field: pointer("/spec/minReplicas"),
	})

	// This annotation makes KEDA scale the target and leave it there. It wins over autoscaling.keda.sh/paused.
	ScaledObjects = define(Kind{
		GVK: schema.GroupVersionKind{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject"}, ShortNames: []string{"so"},
		Role: Autoscaler, Source: AddOn,
		Field: pointer("/metadata/annotations/autoscaling.keda.sh~1paused-replicas"),
	})

	Rollouts = define(Kind{
		GVK: schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Rollout"}, ShortNames: []string{"ro"},
		Role: Workload, Source: Extra,
		Field: pointer("/spec/replicas"), Layout: conventionalLayout,
		Updates: &Updates{
			Wanted: pointer("/status/currentPodHash"), Stable: pointer("/status/stableRS"),
			Phase: pointer("/status/phase"), Failed: "Degraded",
		},
	})

	Namespaces = define(Kind{
		GVK: corev1.SchemeGroupVersion.WithKind("Namespace"), ShortNames: []string{"ns"},
		Role: Namespace, Source: BuiltIn,
	})
)

// conventionalLayout is where a custom kind has these things if it follows the example of a Deployment.
var conventionalLayout = Layout{
	Template:           pointer("/spec/template"),
	Pods:               pointer("/status/replicas"),
	Ready:              []Path{pointer("/status/readyReplicas"), pointer("/status/availableReplicas")},
	ObservedGeneration: pointer("/status/observedGeneration"),
	VolumeRetention:    pointer("/spec/persistentVolumeClaimRetentionPolicy/whenScaled"),
}

// Unscalable lists the kinds that people take for workloads, so that they can be told that offhours does not scale them.
var Unscalable = []*Kind{
	define(Kind{GVK: appsv1.SchemeGroupVersion.WithKind("DaemonSet"), ShortNames: []string{"ds"}}),
	define(Kind{GVK: batchv1.SchemeGroupVersion.WithKind("Job")}),
	define(Kind{GVK: corev1.SchemeGroupVersion.WithKind("Pod"), ShortNames: []string{"po"}}),
	HPAs, ScaledObjects,
}
