"""What a run adds to any tab: colours, tensors' values, the first bad layer, files to save.

Importing whyfuse.runtime takes a while, so these modules do it only once there is a run to show.
"""
