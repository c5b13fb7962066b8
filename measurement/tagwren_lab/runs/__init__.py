"""Run files, taking the measurements that they ask for, and keeping them safe."""
