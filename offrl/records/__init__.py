"""What a sweep leaves on disk, as typed values. Nothing here needs torch."""
