package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"
)

func (o *Object) readDeployment(d *appsv1.Deployment) {
	o.Replicas, o.Pods = ptr.Deref(d.Spec.Replicas, 1), d.Status.Replicas+ptr.Deref(d.Status.TerminatingReplicas, 0)
	o.readReadiness(d.Status.ObservedGeneration >= d.Generation, d.Status.ReadyReplicas)
	o.readTemplate(&d.Spec.Template)
	o.Self = isOurOwn(d)
}

func isOurOwn(d *appsv1.Deployment) bool {
	hasOurLabels := d.Labels["app.kubernetes.io/name"] == Manager && d.Labels["app.kubernetes.io/component"] == "controller"
	hasOurName := d.Namespace == Manager && d.Name == Manager
	return hasOurLabels || hasOurName
}

func (o *Object) readStatefulSet(s *appsv1.StatefulSet) {
	o.Replicas, o.Pods = ptr.Deref(s.Spec.Replicas, 1), s.Status.Replicas
	o.readReadiness(s.Status.ObservedGeneration >= s.Generation, s.Status.ReadyReplicas)
	o.readTemplate(&s.Spec.Template)
	retention := s.Spec.PersistentVolumeClaimRetentionPolicy
	o.LosesData = retention != nil && retention.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
}

func (o *Object) readCronJob(c *batchv1.CronJob) {
	o.Pods = int32(len(c.Status.Active))
	if !ptr.Deref(c.Spec.Suspend, false) {
		o.Replicas, o.Ready = 1, true
	}
}
